# frozen_string_literal: true

require_relative "../stored"
require_relative "bolt"

module Topohost
  module Batch
    # Serves a bolt that has state, and perhaps timers or expiry.
    #
    # The host numbers the keys. Each step carries the state that it left, which is also the copy
    # that a failed call's changes are undone from.
    class Keyed < Bolt
      Key = Struct.new(:state, :saved, :due, :touched)

      def initialize(wire, function, opening)
        super
        @stored = Stored.new
        @keys = []
        @timer = Timer.new
        @expire = opening["expire"]
        @on_timer = function.timer && Call.new(function.timer, opening["timer"])
        @widths = opening["inputs"].map { |binding| binding["columns"].size }
        @nothing = wire.codec.encode(nil)
      end

      private

      def process_batch(message)
        keys, columns = message.values_at("keys", "columns")
        load_keys(keys)
        call = @calls[message["input"]] if message["command"] == "batch"
        @width = call ? @widths[message["input"]] : 0
        keys["slots"].each_with_index do |slot, row|
          @key = @keys[slot]
          @reached = keys["reached"][row]
          fire(columns, row) while @key.due && @key.due <= @reached
          @now = keys["times"][row]
          @wire.finish(call ? timed_step(call, columns, row) : encode_step(@nothing, @nothing))
        end
      end

      def load_keys(keys)
        @keys.clear if keys["forget"]
        keys["load"].each do |slot, stored, due, touched|
          @keys[slot] = Key.new(@stored.load(stored), @wire.codec.encode(stored), @on_timer && due, @expire && touched)
        end
      end

      def fire(columns, row)
        @firing = true
        @now = @key.due
        @key.due = nil
        @wire.finish(step(@on_timer, columns, row))
        @wire.flush if columns.all? { |column| column.size == 1 } # If the process now dies, the timer is not to blame.
        @firing = false
      end

      def attempt(call, columns, row)
        return super if call.equal?(@tick)

        call.state = state = expired? ? {} : @key.state
        call.timer = @timer.__send__(:wind, @now, @key.due)
        emitted = super(call, @firing ? columns.drop(@width) : columns, row)
        emitted.is_a?(String) ? keep(state, emitted) : undo(emitted)
      rescue Failure => e
        undo(e)
      end

      def expired? = !@firing && @key.touched && !@key.due && @key.touched + @expire <= @reached

      def keep(state, emitted)
        due = @timer.__send__(:due_ms)
        raise ArgumentError, "a timer method can only set the timer for a later time" if @firing && due && due <= @now

        saved = @wire.codec.encode(@stored.dump(state))
        touched = last_touch if due || !state.empty?
        step = encode_step(saved, emitted, due, touched)
        @key.state = state
        @key.saved = saved
        @key.due = due
        @key.touched = touched
        step
      end

      def last_touch = @firing || !@expire ? @key.touched : [@now, @reached, @key.touched || @now].max

      def undo(error)
        @key.state = @stored.load(@wire.codec.decode(@key.saved))
        error
      end

      def failed(call, error) = call.equal?(@tick) ? super : encode_step(@nothing, super)

      def encode_step(state, step, due = nil, touched = nil)
        raise Reject, @wire.too_large if state.bytesize + step.bytesize > @wire.max_message - 1024

        times = @now ? [due, touched, @firing || false].map { |value| @wire.codec.encode(value) } : []
        @wire.codec.list([state, step, *times])
      end
    end
  end
end
