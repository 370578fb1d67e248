# frozen_string_literal: true

module Patchgate
  # The lines that ran, from Ruby's own counters.
  module Lines
    class << self
      attr_accessor :owns_counters

      def start
        return if @is_started || (Trial.current && !Trial.current.with_lines)

        @is_started = true
        require "coverage.so"
        return if Coverage.running?

        Coverage.start(lines: true)
        self.owns_counters = true
        Coverage.singleton_class.prepend(GiveWay)
      end

      # Writes the lines since the last call as those of a test, or with no id as lines outside any. That copies
      # every counter, so it is left to trials.
      def take(id = {})
        return unless Trial.current&.with_lines

        before = @counts || {}
        @counts = counts
        files = @counts.reject { |path, now| now == before[path] }.to_h do |path, now|
          [path, now.each_index.select { |at| now[at].to_i > before.dig(path, at).to_i }.map(&:succ)]
        end
        Journal.append("lines", { **id, files: files })
      end

      def write_report
        records = (simplecov_counts || counts).map do |path, lines|
          hits = lines.each_with_index.filter_map { |count, at| "DA:#{at + 1},#{count}\n" if count }
          "SF:#{path.delete_prefix("#{ROOT}/")}\n#{hits.join}end_of_record\n"
        end
        File.write("#{Run::VARIABLES.fetch('PATCHGATE_FOLDER')}/coverage-#{$$}.info", records.join) if records.any?
      rescue StandardError => e
        Journal.write("note", text: "no coverage of Ruby: #{e.message}")
      end

      private

      def counts
        return {} unless Coverage.running?

        ours = Coverage.peek_result.select { |path, _| path.start_with?("#{ROOT}/") && !Trial.installed?(path, ROOT) }
        ours.select { |path, _| path.end_with?(".rb", ".rake") }
            .transform_values { |data| data.is_a?(Hash) ? data[:lines] : data }.compact
      end

      # With the project's filters, its `:nocov:` marks and the files that it tracks unloaded.
      def simplecov_counts
        return unless defined?(::SimpleCov) && ::SimpleCov.respond_to?(:result?) && ::SimpleCov.result?

        ::SimpleCov.result.files.to_h do |file|
          [file.filename, file.lines.map { |line| line.coverage unless line.skipped? }]
        end
      end
    end
  end

  # Ruby has one set of counters. SimpleCov gets to start them with its own options, and they are shared from then on.
  module GiveWay
    # Bootsnap has to know, since compiled code from its cache has no counters.
    def running?
      asker = caller_locations(1, 1).first.path
      super && (!Lines.owns_counters || asker == __FILE__ || asker.include?("/bootsnap"))
    end

    %i[start setup].each do |name|
      define_method(name) do |*options|
        result if Lines.owns_counters
        Lines.owns_counters = false
        super(*options)
      end
    end
  end
end
