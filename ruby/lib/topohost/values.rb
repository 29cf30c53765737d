# frozen_string_literal: true

module Topohost
  # Turns Ruby's values into those that a tuple can hold, and refuses the rest. Left to itself, the
  # json library would write any object as its +to_s+.
  class Values
    MAX_DEPTH = 100
    INTEGERS = (-(2**63)...(2**64))
    UTF8 = Encoding::UTF_8

    def initialize(json:)
      @json = json
    end

    # +depth+ is how many lists and maps of a field's value are around +value+.
    def plain(value, depth = 0)
      case value
      when String then string(value)
      when Integer then integer(value)
      when Float, nil, true, false then value
      when Symbol then string(value.name)
      when Array, Hash then nested(value, depth)
      else text_for(value)
      end
    end

    # Returns the values of a tuple, each made plain.
    def tuple(values) = values.map { |value| plain(value) }

    private

    def string(text)
      return text if text.encoding == UTF8 && text.valid_encoding?

      if text.encoding == Encoding::BINARY
        return text unless @json

        raise TypeError, "JSON cannot carry bytes; install msgpack, or call force_encoding if it is text"
      end
      return text.encode(UTF8) if text.valid_encoding?

      raise EncodingError, "the text is not valid #{text.encoding}; call scrub, or b to emit it as bytes"
    end

    def integer(number)
      return number if number.bit_length < 64 || INTEGERS.cover?(number)

      raise RangeError, "a tuple cannot hold a whole number beyond 64 bits"
    end

    def nested(value, depth)
      raise ArgumentError, "lists and maps are nested more than #{MAX_DEPTH} deep" if depth == MAX_DEPTH
      return value.map { |item| plain(item, depth + 1) } if value.is_a?(Array)

      map = value.to_h { |name, item| [key(name), plain(item, depth + 1)] }
      return map if map.size == value.size

      raise ArgumentError, "a hash has two keys that become the same text, as :a and \"a\" do"
    end

    def key(name)
      raise TypeError, "a map has a list or a map as a key" if name in Array | Hash

      key = plain(name)
      return key if key.is_a?(String) || !@json

      raise TypeError, "JSON cannot carry the map key #{key.inspect}; install msgpack, or make it text"
    end

    def text_for(value)
      return time(value) if value.is_a?(Time)
      return time(value.to_time) if defined?(DateTime) && value.is_a?(DateTime)
      return value.iso8601 if defined?(Date) && value.is_a?(Date)
      return string(value.to_path) if defined?(Pathname) && value.is_a?(Pathname)

      raise TypeError, "a tuple cannot hold a value of type #{value.class}"
    end

    # Spelt as the Python SDK spells it, so that equal times are equal keys.
    def time(moment)
      return moment.strftime("%FT%T%:z") if moment.nsec.zero?

      moment.strftime((moment.nsec % 1000).zero? ? "%FT%T.%6N%:z" : "%FT%T.%9N%:z")
    end
  end

  private_constant :Values
end
