# frozen_string_literal: true

module Patchgate
  # Adds a reporter to Minitest, and in a trial chooses its tests.
  #
  # There is no plan, since listing the tests would use up random numbers and change their order. The run is whole if
  # the method that runs all classes returns: fail-fast leaves it by an exception.
  module Minitest
    # Minitest 6 renamed these.
    RUN_ALL, RUN_CLASS = ::Minitest::VERSION.to_i >= 6 ? %i[run_all_suites run_suite] : %i[__run run]

    class << self
      attr_accessor :reporter

      def id(class_name, name)
        { classname: class_name.to_s, name: name.to_s, occurrence: 0 }
      end

      def run_chosen(reporter, options)
        chosen = ::Minitest::Runnable.runnables.filter_map do |runnable|
          positions = runnable.runnable_methods.to_h { |name| [name, Trial.current.position(id(runnable.name, name))] }
          ordered = positions.compact.sort_by(&:last)
          [ordered.first.last, runnable, ordered.map(&:first)] if ordered.any?
        end
        chosen.sort_by(&:first).each do |_, runnable, names|
          runnable.define_singleton_method(:runnable_methods) { names }
          runnable.public_send(RUN_CLASS, reporter, options)
        end
      end

      # A class that runs its tests in parallel would mix their lines and lose their order.
      def run_serially(runnable)
        %i[run_one_method run].each do |name|
          next unless runnable.respond_to?(name) && runnable.method(name).owner.name == "Minitest::Parallel::Test::ClassMethods"

          runnable.define_singleton_method(name, ::Minitest::Runnable.method(name).unbind)
        end
      end
    end

    # Hears of each test before and after it runs.
    class Reporter < ::Minitest::AbstractReporter
      def prerecord(runnable, name)
        Lines.take
        Journal.write("start", **Minitest.id(runnable.name, name))
      end

      def record(result)
        id = Minitest.id(result.klass, result.name)
        failures = result.failures.grep_v(::Minitest::Skip)
        errors = failures.map { |failure| failure.is_a?(::Minitest::UnexpectedError) ? failure.error : failure }
        status = result.skipped? ? "skipped" : "passed"
        status = "failed" if errors.any?
        Lines.take(id)
        file = result.source_location&.first
        Run.result(id, status, errors, file: file && File.expand_path(file, Run::FOLDER), seconds: result.time)
        raise Interrupt if errors.any? && Trial.current&.stop_at_failure
      end

      # Plugins ask every reporter for it.
      attr_accessor :io
    end

    # Prepended to Minitest itself.
    module Runner
      def run(*)
        # RSpec's runner, or an outer call of this one, may have started.
        return super if Minitest.reporter || !Run.start("minitest")

        Minitest.reporter = Reporter.new
        super.tap { |passed| Run.finish(passed ? 0 : 1) }
      end

      # Plugins add reporters, retries and fail-fast.
      def init_plugins(*)
        super unless Trial.current
      end

      define_method(RUN_ALL) do |reporter, options|
        next super(reporter, options) if @patchgate_is_running || Run.runner != "minitest"

        @patchgate_is_running = true
        reporter << Minitest.reporter
        Run.announce("SEED" => options[:seed].to_s)
        ::Minitest::Runnable.runnables.each { |runnable| Minitest.run_serially(runnable) } if Trial.current
        Trial.current && !Trial.current.all? ? Minitest.run_chosen(reporter, options) : super(reporter, options)
      rescue Interrupt
        Journal.write("cut", reason: "minitest stopped early")
        raise
      end
    end

    ::Minitest.singleton_class.prepend(Runner)
    # `minitest/autorun` runs nothing after a file has failed to load.
    Run.on_crash = -> { Run.start("minitest") if ::Minitest.class_variable_get(:@@installed_at_exit) }
  end
end
