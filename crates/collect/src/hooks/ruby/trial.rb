# frozen_string_literal: true

module Patchgate
  # What a trial asks for. `collect` writes it as lines, since no library for JSON may be loaded yet.
  class Trial
    attr_reader :with_lines, :stop_at_failure

    class << self
      def current
        @current ||= (new if Run::VARIABLES.key?("PATCHGATE_TRIAL"))
      end

      # Whether a file below `top` is a dependency.
      def installed?(path, top)
        path.delete_prefix(top).match?(%r{/ruby/[\d.]+/(bundler/)?gems/|\A/(vendor|\.bundle)/})
      end

      # It would write its reports, and judge the coverage of a few tests.
      def silence_simplecov
        ::SimpleCov.singleton_class.prepend(Module.new do
          %i[at_exit_behavior run_exit_tasks! start].each { |name| define_method(name) { |*| nil } }
        end)
      end
    end

    def initialize
      checkout, flags, *tests = File.binread("#{WORK}/trial.txt").force_encoding("UTF-8").split("\0")
      @checkout = File.realpath(checkout)
      @with_lines, @stop_at_failure, @is_all = %w[with_lines stop_at_failure all].map { |flag| flags.include?(flag) }
      @positions = tests.each_slice(3).with_index.to_h
      # Their caches trust a file by its size and time.
      ENV.update("DISABLE_BOOTSNAP" => "1", "DISABLE_SPRING" => "1", "RSPEC_RETRY_RETRY_COUNT" => "1")
    end

    # Where a test comes among the chosen ones. Nil if it is not to run.
    def position(id)
      @is_all ? 0 : @positions[id.values_at(:classname, :name, :occurrence).map { |part| Journal.utf8(part.to_s) }]
    end

    def all?
      @is_all
    end

    def move_load_path
      $LOAD_PATH.map! { |folder| of_checkout?(folder.to_s) ? ROOT + folder.to_s.delete_prefix(@checkout) : folder }
    end

    def report_leaks
      leaked = $LOADED_FEATURES.find { |file| of_checkout?(file) }
      Journal.write("leak", path: leaked.delete_prefix("#{@checkout}/")) if leaked
    end

    private

    def of_checkout?(path)
      @checkout != ROOT && path.start_with?("#{@checkout}/") && !Trial.installed?(path, @checkout)
    end
  end
end
