# frozen_string_literal: true

require_relative "times"

module Topohost
  module Storm
    # Converts a value to a parameter's type, as topohost does before it sends one.
    module Conversion
      TRUTHS = %w[true t yes y on 1].product([true]).concat(%w[false f no n off 0].product([false])).to_h.freeze
      NON_FINITE = { "nan" => Float::NAN, "inf" => Float::INFINITY, "infinity" => Float::INFINITY }.freeze
      DECIMAL = /\A[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?\z/i
      NEGATIVE = /\A(?:\((.*)\)|[-\u2212](.*)|(.*)[-\u2212])\z/
      IN_THREES = /[1-9]\d{0,2}(?:(?:,\d{3})+|(?:['\u2019]\d{3})+|(?:[ \u00a0\u202f\u2009]\d{3})+)/
      UNSIGNED = /\A(?:\d*(?:\.\d*)?(?:[eE][-+]?\d{1,3})?|(?:#{IN_THREES}|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?)\z/

      class << self
        # Apart from times, only text is converted. It raises Reject.
        def field(value, type, optional)
          return scalar(value, type, optional) unless type.start_with?("[")
          return scalar(value, "", optional) unless value.is_a?(Array)

          value.map { |item| scalar(item, type.delete("[?]"), type.include?("?")) }
        end

        def option(value, type, optional)
          value = File.absolute_path(value) if type == "path" && text?(value) && !value.empty?
          field(value, type, optional)
        end

        # Returns the number that text spells, or nil.
        def decimal(text) = (text.sub(/\.(?!\d)/, "").sub(/(?<!\d)\./, "0.").to_f if DECIMAL.match?(text))

        private

        def scalar(value, type, optional)
          return type == "time" && !value.nil? ? Times.iso8601(value) : value unless text?(value)

          text = type.empty? ? value : value.gsub(/\A[[:space:]]+|(?<![[:space:]])[[:space:]]+\z/, "")
          return if optional && text.empty?

          type.empty? || type == "path" ? value : from_text(text, type)
        end

        def text?(value) = value.is_a?(String) && value.encoding != Encoding::BINARY

        def from_text(text, type)
          case type
          when "int" then integer(plain_number(text))
          when "float" then float(plain_number(text))
          when "bool" then TRUTHS.fetch(text.downcase) { raise Reject, "#{text.inspect} is not true or false" }
          else Times.iso8601(text)
          end
        end

        # Respells a number with its sign in front and no groups. It leaves 1,234, which reads two ways.
        def plain_number(text)
          negative = NEGATIVE.match(text)
          unsigned = negative ? negative.captures.join : text.delete_prefix("+")
          return text if !UNSIGNED.match?(unsigned) || (unsigned.count(",") == 1 && !unsigned.include?("."))

          "#{"-" if negative}#{unsigned.gsub(/[^-+.eE0-9]/, "")}"
        end

        def integer(text)
          return text.to_i if text.match?(/\A[-+]?0*\d{1,20}(\.00?)?\z/) && Values::INTEGERS.cover?(text.to_i)

          raise Reject, "#{text.inspect} is not a whole number of up to 64 bits"
        end

        def float(text)
          number = decimal(text)
          return number if number&.finite?

          number = NON_FINITE[text.downcase.sub(/\A[-+]/, "")]
          raise Reject, "#{text.inspect} is not a number such as 1234.5" unless number

          text.start_with?("-") ? -number : number
        end
      end
    end
  end
end
