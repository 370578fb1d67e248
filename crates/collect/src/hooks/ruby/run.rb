# frozen_string_literal: true

module Patchgate
  ROOT = File.realpath(ENV.fetch("PATCHGATE_ROOT"))
  WORK = ENV.fetch("PATCHGATE_WORK")

  # Lines of JSON for `collect`. They are written by hand: loading that library ahead of Bundler could pick the wrong
  # version of it.
  module Journal
    UNIT = "#{(Time.now.to_f * 1000).to_i}-#{Process.pid}"
    # Taken now, since tests may stub it or replace `File`.
    OPEN = File.method(:new)

    class << self
      def json(value)
        case value
        when Hash then "{#{value.map { |key, item| "#{json(key.to_s)}:#{json(item)}" }.join(',')}}"
        when Array then "[#{value.map { |item| json(item) }.join(',')}]"
        when Numeric, true, false then value.to_s
        when nil then "null"
        else %("#{escaped(value.to_s)}")
        end
      end

      def utf8(text)
        text.dup.force_encoding("UTF-8").scrub
      end

      def escaped(text)
        utf8(text).gsub(/["\\\x00-\x1f]/) { |letter| format('\u%04x', letter.ord) }
      end

      def append(place, record)
        @files ||= {}
        @files[place] ||= OPEN.call("#{WORK}/#{place}/#{UNIT}.#{$$}", "a")
        @files[place].syswrite("#{json(record)}\n")
      rescue IOError, SystemCallError
        # A lost line leaves the run not whole, and is no reason to fail a test.
        nil
      end

      def write(event, **fields)
        append("journal", { event: event, **fields })
      end
    end
  end

  # One start of a runner, from its announcement to its exit status.
  module Run
    VARIABLES = ENV.to_h.freeze
    FOLDER = Dir.pwd
    PID = Process.pid
    # Only Linux tells of Ruby's own flags. Elsewhere, those that add to the load path can be seen by their effect.
    COMMAND =
      if File.readable?("/proc/self/cmdline")
        [RbConfig.ruby, *File.binread("/proc/self/cmdline").chomp("\0").split("\0", -1).drop(1)]
      else
        added = $LOAD_PATH.map(&:to_s).select { |folder| folder.start_with?("#{ROOT}/") }
        [RbConfig.ruby, *added.map { |folder| "-I#{folder}" }, $PROGRAM_NAME.dup, *ARGV.map(&:dup)]
      end.freeze

    class << self
      attr_accessor :on_start, :on_crash
      attr_reader :runner

      # False if a runner has started already, which makes this one a test's own.
      def start(runner)
        return false if @runner

        @runner = runner
        ENV["PATCHGATE_INSIDE"] = runner
        on_start.call
        Lines.start
        announce
        true
      end

      def announce(variables = {})
        Journal.write("begin", runner: runner, command: COMMAND, folder: FOLDER, variables: VARIABLES.merge(variables),
                               details: { root: ROOT })
      end

      def result(id, status, errors, **facts)
        @has_failures ||= status == "failed"
        unless errors.empty?
          facts[:kind] = errors.first.class.name
          facts[:message] = errors.map { |error| Journal.utf8(error.message.to_s).strip }.join("\n")
          facts[:text] = errors.flat_map { |error| own_frames(error) }.join("\n")
        end
        Journal.write("result", **id, status: status, **facts)
      end

      def error(name, text)
        @has_failures = true
        Journal.write("error", name: name, text: text)
      end

      def crash(name, exception)
        lines = ["#{exception.class}: #{Journal.utf8(exception.message.to_s)}", *exception.backtrace]
        error(name, lines.grep_v(/\A#{Regexp.escape(__dir__)}/).join("\n"))
      end

      # The runner has run all that it meant to, and its tests call for this exit status.
      def finish(status)
        @expected_status = status
        # The project's own exit handlers may leave without running ours.
        Journal.write("end", status: status)
      end

      def leave(exception)
        is_crash = exception && !exception.is_a?(SystemExit)
        on_crash&.call if is_crash && Process.pid == PID
        return unless runner

        # Rails forks its workers, and each has counters of its own.
        Lines.write_report unless Trial.current
        Trial.current&.report_leaks
        return unless Process.pid == PID

        crash(runner, exception) if is_crash
        conclude(is_crash ? 1 : exception&.status || 0) if @expected_status || is_crash
      end

      private

      # What lies below the test is the runner's, and differs in a trial.
      def own_frames(error)
        frames = Array(error.backtrace).take_while { |frame| !frame.match?(%r{/(minitest/test|rspec/core/example)\.rb:}) }
        frames.reject { |frame| frame.start_with?(__dir__) }
      end

      def conclude(status)
        if status != 0 && (!@has_failures || status != (@expected_status || status))
          error(runner, "#{runner} exited with status #{status} after its tests, as SimpleCov does below its minimum")
        end
        Journal.write("end", status: status)
      end
    end
  end
end
