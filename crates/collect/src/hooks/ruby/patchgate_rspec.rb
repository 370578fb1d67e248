# frozen_string_literal: true

# Loaded into every Ruby process through RUBYOPT. It acts only in one that loads RSpec's runner.
module Patchgate
  ROOT = "#{ENV.fetch('PATCHGATE_ROOT', '')}/"
  WORK = ENV.fetch("PATCHGATE_WORK", nil)
  AGAIN = ENV.key?("PATCHGATE_AGAIN")
  START = [ENV.to_h, [$PROGRAM_NAME, *ARGV].map(&:dup), Dir.pwd].freeze

  class << self
    attr_accessor :failed, :measuring

    # JSON is written by hand: loading that library ahead of Bundler could pick the wrong version.
    def json(value)
      case value
      when Hash then "{#{value.map { |key, item| "#{json(key.to_s)}:#{json(item)}" }.join(',')}}"
      when Array then "[#{value.join(',')}]"
      when Numeric then value.to_s
      else %("#{value.to_s.dup.force_encoding('UTF-8').scrub.gsub(/["\\\x00-\x1f]/) { |c| format('\u%04x', c.ord) }}")
      end
    end

    def write(event, **fields)
      @journal.syswrite("#{json(event: event, **fields)}\n")
    end

    def identify(example)
      file = example.metadata[:rerun_file_path]
      { classname: file.delete_prefix("./").delete_suffix(".rb").tr("/", "."), name: example.full_description }
    end

    def counts
      return {} unless Coverage.running?

      ours = Coverage.peek_result.select { |path, _| path.start_with?(ROOT) && !path.include?("/gems/") }
      ours.transform_values { |data| data.is_a?(Hash) ? data[:lines] : data }.compact
    end

    # Writes the lines that ran since the last call. That copies every counter, so it is left to a second run.
    def take(id)
      before = @counts || {}
      @counts = counts
      files = @counts.reject { |path, now| now == before[path] }.to_h do |path, now|
        [path, now.each_index.select { |i| now[i].to_i > before.dig(path, i).to_i }.map(&:succ)]
      end
      @lines.syswrite("#{json(**id, files: files)}\n")
    end

    def finish
      exit! if AGAIN # Skips the project's exit handlers, which would write its reports again.
      records = counts.map do |path, lines|
        hits = lines.each_with_index.filter_map { |count, i| "DA:#{i + 1},#{count}\n" if count }
        "SF:#{path.delete_prefix(ROOT)}\n#{hits.join}end_of_record\n"
      end
      File.write("#{ENV.fetch('PATCHGATE_FOLDER')}/coverage-#{Process.pid}.info", records.join) if records.any?
    end

    def repeat
      env, command, folder = START
      budget = env["PATCHGATE_BUDGET"].to_i
      return if budget.zero? || RSpec.world.wants_to_quit

      warn "note: running the tests again, quietly, for the lines that each one runs"
      options = { chdir: folder, unsetenv_others: true, in: File::NULL, out: File::NULL, err: File::NULL }
      child = Process.detach(spawn(env.merge("PATCHGATE_AGAIN" => "1"), RbConfig.ruby, *command, **options))
      return if child.join(budget)

      Process.kill("KILL", child.pid)
      write("note", text: "per-test coverage is partial: the second run took longer than --budget")
    end

    def install
      ENV["PATCHGATE_INSIDE"] = "rspec"
      @journal = File.open("#{WORK}/#{AGAIN ? 'again' : 'journal'}/#{Process.pid}", "a")
      @lines = File.open("#{WORK}/lines/#{Process.pid}", "a")
      require "coverage"
      unless Coverage.running?
        Coverage.start(lines: true)
        self.measuring = true
        Coverage.singleton_class.prepend(GiveWay)
      end
      RSpec::Core::Reporter.prepend(Verdicts)
      RSpec::Core::Formatters::Loader.prepend(NoFormatters) if AGAIN
      pid = Process.pid
      at_exit { repeat if failed && Process.pid == pid }
    end
  end

  # Ruby has one set of counters. SimpleCov gets to start them with its own options, and they are shared from then on.
  module GiveWay
    def running?
      super && (!Patchgate.measuring || caller_locations(1, 1).first.path == __FILE__)
    end

    %i[start setup].each do |name|
      define_method(name) do |*options|
        result if Patchgate.measuring
        Patchgate.measuring = false
        super(*options)
      end
    end
  end

  module NoFormatters
    def add(*); end
  end

  module Verdicts
    def example_started(example)
      Patchgate.take({}) if AGAIN
      # An example with no description gets one only when it has run.
      Patchgate.write("start", **(@patchgate_started = Patchgate.identify(example)))
      super
    end

    { example_passed: "passed", example_failed: "failed", example_pending: "skipped" }.each do |event, status|
      define_method(event) do |example|
        id = Patchgate.identify(example)
        Patchgate.take(id) if AGAIN
        Patchgate.failed ||= status == "failed"
        error = example.exception
        failure = error ? { kind: error.class, message: error.message, text: Array(error.backtrace).join("\n") } : {}
        facts = { file: example.metadata[:absolute_file_path], seconds: example.execution_result.run_time.to_f }
        Patchgate.write("stop", **(@patchgate_started || id))
        Patchgate.write("result", **id, **facts, **failure, status: status)
        super(example)
      end
    end

    def notify_non_example_exception(error, context)
      Patchgate.write("error", name: context.lines.first.chomp, text: [error.message, *error.backtrace].join("\n"))
      super
    end

    def finish
      Patchgate.finish
      super
    end
  end

  if WORK && !ENV.key?("PATCHGATE_INSIDE")
    name = Module.instance_method(:name)
    TracePoint.new(:end) do |trace|
      next unless name.bind(trace.self).call == "RSpec::Core::Runner"

      trace.disable
      trace.self.prepend(Module.new do
        def setup(*)
          Patchgate.install unless ENV.key?("PATCHGATE_INSIDE")
          super
        end
      end)
    end.enable
  end
end
