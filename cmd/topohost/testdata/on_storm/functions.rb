# frozen_string_literal: true

# What on_storm_test.go runs. functions.py has the same in Python.

CALLS = (1..).each
WRONG = {
  "wide" => [1, 2, 3], "nowhere" => Topohost.to("nowhere", 1), "huge" => [2**64, 0], "nan" => [Float::NAN, 0],
  "bytes" => ["\xff".b, 0], "key" => [{ 1 => 2 }, 0]
}.freeze

Topohost.bolt :words, emits: %w[word length]
def words(line, shortest: 1)
  puts "printing is safe"
  line.split.each do |word|
    raise Topohost::Reject, "a bad word" if word == "reject"
    raise IOError, "out of order" if word == "raise"
    raise Topohost::Retry, "it is down" if word == "retry" && CALLS.next < 3
    next yield Topohost.to("jobs", word, task_id: Topohost.context.task_ids["next"][1]) if word == "direct"

    yield WRONG.fetch(word, [word, word.size]) if word.size >= shortest
  end
end

Topohost.tick :report, bolt: :words
def report = ["tick", Topohost.context.parallelism]

def same(value) = Topohost.to("default", value)

Topohost.bolt :large, types: { n: Integer, limit: Integer }
def large(n, limit:) = n > limit

def blocks(&)
  %w[a b].each(&)
  sleep
end

def endless(&)
  (0..).each(&)
ensure
  warn "cleaned up"
end

def breaks
  yield "a"
  raise IOError, "no source"
end
