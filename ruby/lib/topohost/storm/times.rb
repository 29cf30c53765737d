# frozen_string_literal: true

require "date"

module Topohost
  module Storm
    # Reads the times that topohost reads: ISO 8601, and epoch seconds or milliseconds.
    module Times
      ISO = %r{\A(?:(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)
                  |(?<year>(?:19|20|21)\d\d)(?<month>\d\d)(?<day>\d\d))
               (?:(?:[T_\ ]\ *|(?<=\A\d{8})(?=\d{6}\z))
                  (?<hour>\d\d?)(?::?(?<minute>\d\d)(?::?(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?)?)?
               \ *(?:Z|(?:UTC|GMT)?(?:(?<sign>[-+])(?<hours>[01]?\d|2[0-3])(?::?(?<minutes>[0-5]\d))?)?)\z}xi
      ZONE_NAME = /(Z|UTC|GMT|[-+]\d\d:?\d\d)\[[^\]\[]*\]\z/i # As Java adds.
      # These look like epoch times: a time to the minute, a short date, and a spreadsheet's date.
      AMBIGUOUS = /\A((19|20|21)\d\d(0\d|1[0-2])([0-2]\d|3[01])\d{4}|0\d+(\.\d*)?|[345]\d{4}\.\d*)\z/
      FIRST_MILLISECONDS = 1e11
      END_MILLISECONDS = 1e13

      class << self
        # Returns the time in the one spelling that a Call takes. It raises Reject.
        def iso8601(value)
          time = value.is_a?(String) ? from_text(value) : from_number(value)
          return time.strftime("%FT%T.%6N%:z") if time&.year&.between?(1, 9999)

          raise Reject, "#{value.inspect} is not a time in ISO 8601, or epoch seconds or milliseconds"
        end

        private

        def from_text(text)
          return if AMBIGUOUS.match?(text)

          match = ISO.match(text.sub(ZONE_NAME, "\\1"))
          match ? from_iso(match) : from_epoch(Conversion.decimal(text))
        end

        # A whole number that spells a date is one only if it is too large for epoch time.
        def from_number(number)
          return from_epoch(number) unless number.is_a?(Integer)
          return if AMBIGUOUS.match?(number.to_s)

          date = ISO.match(number.to_s)&.then { |match| from_iso(match) }
          return from_epoch(number) unless date

          date if number >= END_MILLISECONDS
        end

        def from_iso(match)
          date = match.values_at(:year, :month, :day).map(&:to_i)
          hour, minute, second = match.values_at(:hour, :minute, :second).map(&:to_i)
          return unless Date.valid_date?(*date, Date::GREGORIAN)

          # A leap second belongs to the minute that it ends.
          seconds = (second == 60 ? 59 : second) + "0.#{match[:fraction]}".to_r
          Time.new(*date, hour, minute, seconds, offset(match)) if seconds < 60
        rescue ArgumentError
          nil
        end

        def offset(match) = ((match[:hours].to_i * 3600) + (match[:minutes].to_i * 60)) * "#{match[:sign]}1".to_i

        def from_epoch(number)
          return unless number.is_a?(Numeric) && number.abs < END_MILLISECONDS

          milliseconds = number.abs < FIRST_MILLISECONDS ? number * 1e3 : number
          Time.at(0, (milliseconds * 1e3).round, :microsecond, in: "UTC")
        end
      end
    end
  end
end
