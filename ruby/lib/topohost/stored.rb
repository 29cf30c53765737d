# frozen_string_literal: true

require "set"
require "time"

module Topohost
  # State as the host stores it.
  #
  # State that the encodings carry unchanged is stored as it is. Any other is stored as ["ruby", STATE],
  # in which a hash with one key that starts with "$" spells a value of another type: {"$set": [1, 2]}.
  # Loading it runs no code that the data names.
  class Stored
    LANGUAGE = "ruby"
    MAX_DEPTH = 30 # Each level can take three of the 100 that the host allows.

    # A value in the state would not come back as it is.
    class Unstorable < TypeError
      def path = @path ||= []

      def message = "state#{path.map { |name| "[#{name.inspect}]" }.join} cannot be stored: it is #{self}"
    end

    # By the name of the class, so that its library need not be loaded.
    SPELLERS = {
      "Integer" => ->(number) { number.to_s(16) },
      "String" => ->(text) { [[text].pack("m0"), text.encoding.name] },
      "Symbol" => :name.to_proc,
      "Time" => ->(time) { [time.iso8601, time.subsec.to_s] },
      "Date" => :iso8601.to_proc,
      "Rational" => :to_s.to_proc,
      "BigDecimal" => :to_s.to_proc
    }.freeze

    REVIVERS = {
      "$Integer" => ->(digits) { digits.to_i(16) },
      "$String" => ->((base64, encoding)) { base64.unpack1("m0").force_encoding(encoding) },
      "$Symbol" => :to_sym.to_proc,
      "$Time" => ->((seconds, fraction)) { Time.iso8601(seconds) + Rational(fraction) },
      "$Date" => ->(text) { Date.iso8601(text) },
      "$Rational" => ->(text) { Rational(text) },
      "$BigDecimal" => ->(text) { require("bigdecimal").then { BigDecimal(text) } },
      "$Set" => :to_set.to_proc,
      "$symbols" => ->(hash) { hash.transform_keys(&:to_sym) },
      "$Hash" => ->((keys, values, default)) { Hash.new(default).merge!(keys.zip(values).to_h) }
    }.freeze

    def dump(state)
      return {} if state.empty?

      @plain = true
      spelt = spell(state, 0)
      @plain ? spelt : [LANGUAGE, spelt]
    end

    def load(stored)
      return stored if stored.is_a?(Hash)
      return revive(stored.last) if stored.first == LANGUAGE

      raise SetupError, "the state was stored by #{stored.first}; reset it with topohost state"
    end

    private

    def spell(value, depth)
      case value
      when nil, true, false, Float then value
      when Integer then Values::INTEGERS.cover?(value) ? value : spell_other(value)
      when String then text?(value) ? value : spell_other(value)
      when Array, Hash, Set then spell_nested(value, depth + 1)
      else spell_other(value)
      end
    end

    def text?(text) = text.instance_of?(String) && (text.encoding == Values::UTF8 ? text.valid_encoding? : ascii?(text))

    def ascii?(text) = text.encoding == Encoding::US_ASCII && text.ascii_only?

    def spell_other(value)
      speller = SPELLERS[value.class.name] or
        raise Unstorable, "of type #{value.class}; use numbers, text, times, arrays, sets and hashes"
      tag("$#{value.class}", speller.call(value))
    end

    def spell_nested(value, depth)
      raise Unstorable, "nested more than #{MAX_DEPTH} deep, or inside itself" if depth > MAX_DEPTH
      return spell_items(value, depth) if value.instance_of?(Array)
      return spell_hash(value, depth) if value.instance_of?(Hash)

      value.instance_of?(Set) ? tag("$Set", spell_items(value, depth)) : spell_other(value)
    end

    def spell_items(items, depth, names = nil)
      items.each_with_index.map do |item, index|
        spell(item, depth)
      rescue Unstorable => e
        e.path.unshift(names ? names[index] : index)
        raise
      end
    end

    def spell_hash(hash, depth)
      raise Unstorable, "a Hash with a default block; use Hash.new(0), or ||=" if hash.default_proc

      keys = hash.keys
      values = spell_items(hash.values, depth, keys)
      names = names_for(keys) if hash.default.nil?
      return tag("$Hash", [spell_items(keys, depth), values, spell(hash.default, depth)]) unless names

      names.equal?(keys) ? keys.zip(values).to_h : tag("$symbols", names.zip(values).to_h)
    end

    # Returns the keys as text, if they are all text or all symbols, and cannot be taken for a tag.
    def names_for(keys)
      names = keys.first.is_a?(Symbol) && keys.all?(Symbol) ? keys.map(&:name) : keys
      names if names.all? { |name| text?(name) } && !tagged?(names)
    end

    def tagged?(keys) = keys.size == 1 && keys.first.start_with?("$")

    def tag(name, spelt)
      @plain = false
      { name => spelt }
    end

    def revive(spelt)
      return spelt.map { |item| revive(item) } if spelt.is_a?(Array)
      return spelt unless spelt.is_a?(Hash)

      revived = spelt.transform_values { |item| revive(item) }
      tagged?(spelt.keys) ? REVIVERS.fetch(spelt.keys.first).call(revived.values.first) : revived
    end
  end

  private_constant :Stored
end
