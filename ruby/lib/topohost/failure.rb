# frozen_string_literal: true

module Topohost
  # Words for what a function raised. In a +rescue+, it matches all that a function can fail with.
  module Failure
    LONGEST_TEXT = 16_000
    FIRST_WAIT_SECONDS = 0.05
    LONGEST_WAIT_SECONDS = 5.0
    MOST_CAUSES = 5
    OWN_FRAMES = ["#{__dir__}/", "#{__dir__}.rb:", "<internal:", "-e:"].freeze

    class << self
      def ===(error) = (error in StandardError | ScriptError | SystemStackError)

      # The message of a Reject or a Retry.
      def reason(error) = printable(error.message)

      def summary(error) = "#{error.class}: #{printable(error.message).lines.first&.chomp}"

      # Formats an exception and its causes, without the SDK's own frames.
      def backtrace(error)
        chain = Enumerator.produce(error) { |link| link&.cause }.first(MOST_CAUSES).compact
        printable(chain.map { |link| report(link) }.join("\ncaused by "))
      end

      def own_frame?(frame) = frame.start_with?(*OWN_FRAMES)

      # How long to wait after the given number of Retry in a row.
      def wait(retries) = [FIRST_WAIT_SECONDS * (2**[retries - 1, 10].min), LONGEST_WAIT_SECONDS].min

      def printable(text)
        text = text.dup.force_encoding(Encoding::UTF_8) if text.encoding == Encoding::BINARY
        text = text.encode(Encoding::UTF_8, invalid: :replace, undef: :replace)
        return text if text.size <= LONGEST_TEXT

        "#{text[0, LONGEST_TEXT / 2]} … #{text[(-LONGEST_TEXT / 2)..]}"
      end

      private

      def report(error)
        frames = error.backtrace.to_a.reject { |frame| own_frame?(frame) }
        ["#{error.class}: #{printable(error.message)}", *frames.map { |frame| "  from #{printable(frame)}" }]
          .join("\n")
      end
    end
  end

  private_constant :Failure
end
