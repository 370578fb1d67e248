# frozen_string_literal: true

# Loaded into every Ruby process through RUBYOPT. It acts only in one that loads RSpec's or Minitest's runner.
if ENV.key?("PATCHGATE_WORK") && !ENV.key?("PATCHGATE_INSIDE") && !defined?(Patchgate)
  require_relative "run"
  require_relative "lines"
  require_relative "trial"

  Patchgate::Trial.current&.move_load_path
  # A test helper may load the project's code before it loads the runner.
  Patchgate::Lines.start if Patchgate::Run::COMMAND.any?(/test|spec/)
  # The first handler runs last, and so sees the exit status that SimpleCov and the runners have settled on.
  at_exit { Patchgate::Run.leave($!) }

  hooks = {
    "RSpec::Core::Runner" => -> { require_relative "rspec" },
    "Minitest::AbstractReporter" => -> { require_relative "minitest" }
  }
  hooks["SimpleCov"] = -> { Patchgate::Trial.silence_simplecov } if Patchgate::Trial.current
  name_of = Module.instance_method(:name)
  watcher = TracePoint.new(:end) { |trace| hooks.delete(name_of.bind(trace.self).call)&.call }
  watcher.enable
  Patchgate::Run.on_start = -> { watcher.disable unless Patchgate::Trial.current }
end
