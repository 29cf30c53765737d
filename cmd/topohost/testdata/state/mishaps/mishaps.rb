# frozen_string_literal: true

ERRORS = { "reject" => Topohost::Reject, "retry" => Topohost::Retry, "raise" => IOError }.freeze

def cut(line) = line.split.then { |key, at, mishap| [key, at.to_i, mishap] }

# Whether no process has been here before.
def first?(at) = !File.exist?("seen-#{at}") && File.write("seen-#{at}", "").zero?

def suffer(mishap, at, state, line)
  mishap = first?(at) ? mishap.delete_suffix("-once") : "none" if mishap.end_with?("-once")
  exit!(1) if mishap == "die"
  raise ERRORS[mishap], mishap if ERRORS.key?(mishap)

  state[:amounts] << Object.new if mishap == "object"
  # Only the host knows that the stream is not read directly.
  mishap == "stream" ? Topohost.to("default", line, task_id: 99) : line
end

def plain(key, at, mishap, state)
  state[:n] = state.fetch(:n, 0) + 1
  (state[:amounts] ||= []) << (at % 100)
  suffer(mishap, at, state, "#{key} #{state[:n]} #{state[:amounts].sum}")
end

def timed(key, at, mishap, state, timer)
  timer.after(seconds: 40)
  state[:mishap] = mishap
  plain(key, at, mishap, state)
end

Topohost.timer :close, bolt: :timed
def close(key, state)
  line = "#{key} closed #{state[:amounts].sum}"
  state[:amounts].clear
  yield suffer(state.delete(:mishap).partition("timer-").last, 0, state, line)
end
