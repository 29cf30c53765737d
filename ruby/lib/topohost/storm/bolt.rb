# frozen_string_literal: true

module Topohost
  module Storm
    # Serves a bolt: for each tuple, its anchored emits and an ack, or none of them and a fail.
    class Bolt
      TICK_KEY = "topology.tick.tuple.freq.secs"
      LONGEST_TUPLE = 1000 # As shown in an error.
      MOST_BYTES = 128 << 20 # Of the emits for one tuple, which are held until the call ends.

      Input = Struct.new(:fields, :columns, :call, :kept)

      def initialize(pipes, plan)
        @pipes = pipes
        @plan = plan
        @inputs = plan.inputs.transform_values do |fields|
          binding = plan.binder.bind(fields)
          Input.new(fields, binding["columns"], Call.new(plan.function, binding), plan.kept.map { fields.index(_1) })
        end
        @tick = plan.function.tick && Call.new(plan.function.tick)
      end

      def run
        @pipes.post(Storm.warning("it gets no ticks unless #{TICK_KEY} is set")) if @tick && !ticks_come?
        while (message = @pipes.receive)
          next unless message.is_a?(Hash)

          @pipes.write(message["stream"] == "__heartbeat" ? encode("sync") : answer(message))
        end
      end

      private

      def ticks_come? = Topohost.context.config[TICK_KEY]

      def encode(command, more = {}) = @pipes.encode({ "command" => command, **more })

      def answer(message)
        emits = patiently { message["stream"] == "__tick" ? tick : process(message) }
        emits << encode("ack", message.slice("id"))
      rescue Failure => e
        # Failing a rejected tuple would only bring it back.
        verdict, what = e.is_a?(Reject) ? %w[ack rejected] : %w[fail failed]
        report = Storm.error(e, "#{what} #{message["tuple"].inspect[0, LONGEST_TUPLE]}")
        @pipes.encode(report) + encode(verdict, message.slice("id"))
      end

      # Any message counts as a heartbeat, so the warnings keep the worker alive.
      def patiently
        retries = 0
        begin
          yield
        rescue Retry => e
          @pipes.post(Storm.warning("waiting: #{Failure.reason(e)}"))
          Kernel.sleep(Failure.wait(retries += 1))
          retry
        end
      end

      def tick = @tick ? emits(@tick, [], Array.new(@plan.kept.size), []) : +""

      def process(message)
        input = @inputs.fetch(message.values_at("comp", "stream"))
        values = message["tuple"]
        # The method gets copies: what it changes must reach neither the kept fields nor its next attempt.
        copies = Marshal.load(Marshal.dump(values))
        columns = input.columns.map { |column| [convert(copies, column, input.fields)] }
        emits(input.call, columns, values.values_at(*input.kept), [message["id"]])
      end

      def convert(values, column, fields)
        Conversion.field(values.fetch(column["field"]), column["type"], column["optional"])
      rescue Reject => e
        raise Reject, "field #{fields[column["field"]].inspect}: #{e.message}"
      end

      def emits(call, columns, kept, anchors)
        text = +""
        call.each_result(columns) do |result|
          tuple = @plan.tuple(result, @pipes.values, kept) or next
          text << @pipes.encode(Storm.emit(tuple, { "anchors" => anchors }))
          raise Reject, "what it emits is over the limit of #{MOST_BYTES >> 20} MiB" if text.bytesize > MOST_BYTES
        end
        text
      end
    end
  end
end
