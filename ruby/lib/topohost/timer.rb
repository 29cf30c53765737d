# frozen_string_literal: true

module Topohost
  # A key's one timer, which a parameter named +timer+ takes. Tests can make their own.
  class Timer
    def initialize(now = Time.at(0))
      @now_ms = milliseconds(now)
    end

    # The tuple's time or, in a timer method, the time that the timer was set for.
    def now = Time.at(0, @now_ms, :millisecond, in: "UTC")

    # When it goes off, if it is set.
    def due = due_ms && Time.at(0, due_ms, :millisecond, in: "UTC")

    # Sets it, or moves it. Like +after+ and +cancel+ it returns nil, so it can end a method.
    def at(time)
      @due_ms = milliseconds(time)
      nil
    end

    # Sets it for a while after +now+, as in <tt>after(minutes: 30)</tt>.
    def after(days: 0, hours: 0, minutes: 0, seconds: 0)
      at(now + Rational((((((((days * 24) + hours) * 60) + minutes) * 60) + seconds) * 1000).round, 1000))
    end

    def cancel = @due_ms = nil

    private

    # These two are for the SDK, which keeps times as epoch milliseconds.
    attr_reader :due_ms

    def wind(now_ms, due_ms)
      @now_ms = now_ms
      @due_ms = due_ms
      self
    end

    def milliseconds(time)
      raise TypeError, "a timer takes a Time, not #{time.inspect}" unless time.is_a?(Time)
      raise RangeError, "a timer cannot be set for the year #{time.year}" unless time.year.between?(0, 9999)

      (time.to_i * 1000) + (time.usec / 1000)
    end
  end
end
