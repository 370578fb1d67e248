# frozen_string_literal: true

module Patchgate
  # Listens to RSpec's reporter, and in a trial chooses its examples.
  module Rspec
    SEED = "PATCHGATE_RSPEC_SEED"

    class << self
      def ids
        @ids ||= {}.compare_by_identity
      end

      # An example with no description gets one only by running, so it goes by its group's name and a number.
      def identify(examples)
        seen = Hash.new(-1)
        examples.each do |example|
          file = example.metadata[:rerun_file_path].delete_prefix("./").delete_prefix("#{ROOT}/")
          names = { classname: file.delete_suffix(".rb").tr("/", "."), name: example.metadata[:full_description].strip }
          ids[example] = { **names, occurrence: seen[names] += 1 }
        end
      end

      def plan(top_groups)
        groups = top_groups.flat_map(&:descendants)
        identify(::RSpec.world.all_examples)
        groups.each { |group| group.filtered_examples.select! { |one| Trial.current.position(ids[one]) } } if Trial.current
        # RSpec runs the hooks of a group in which it remembers having examples.
        groups.each { |group| group.instance_variable_set(:@descendant_filtered_examples, nil) } if Trial.current
        Journal.write("plan", tests: groups.flat_map(&:filtered_examples).filter_map { |example| ids[example] })
      end

      def record(example, status)
        errors = [example.exception].compact.flat_map { |e| e.respond_to?(:all_exceptions) ? e.all_exceptions : e }
        # rspec-retry counts the tries that failed.
        status = "flaky" if status == "passed" && example.metadata[:retry_attempts].to_i.positive?
        file = File.expand_path(example.metadata[:rerun_file_path], Run::FOLDER)
        Lines.take(ids[example])
        Run.result(ids[example], status, errors, file: file, seconds: example.execution_result.run_time.to_f)
      end
    end

    # Prepended to RSpec's runner.
    module Runner
      def setup(*)
        @patchgate_is_ours = !options.options[:dry_run] && Run.start("rspec")
        return super unless @patchgate_is_ours

        ::RSpec::Core::Reporter.prepend(Verdicts)
        patchgate_prepare_trial if Trial.current
        super.tap { Run.announce(SEED => configuration.seed.to_s) }
      end

      def run(*)
        super.tap { |status| Run.finish(status) if @patchgate_is_ours }
      end

      def run_specs(groups)
        if @patchgate_is_ours
          configuration.force(fail_fast: Trial.current.stop_at_failure) if Trial.current
          Rspec.plan(groups) unless configuration.dry_run?
        end
        super
      end

      private

      # With the first run's seed, any of its examples come in the first run's order.
      def patchgate_prepare_trial
        configuration.send(:ordering_manager).instance_variable_set(:@seed, ENV[SEED].to_i)
        ::RSpec::Core::Formatters::Loader.prepend(Module.new { def add(*); end })
        define_singleton_method(:persist_example_statuses) { nil }
      end
    end

    # Prepended to RSpec's reporter. Examples that were not planned are a test's own.
    module Verdicts
      def example_started(example)
        if Rspec.ids.key?(example)
          @patchgate_is_running = true
          Lines.take
          Journal.write("start", **Rspec.ids[example])
        end
        super
      end

      { example_passed: "passed", example_failed: "failed", example_pending: "skipped" }.each do |event, status|
        define_method(event) do |example|
          Rspec.record(example, status) if Rspec.ids.key?(example)
          @patchgate_is_running = false
          super(example)
        end
      end

      def notify_non_example_exception(exception, context)
        Run.crash(context.lines.first.chomp, exception) unless @patchgate_is_running
        super
      end
    end

    ::RSpec::Core::Runner.prepend(Runner)
  end
end
