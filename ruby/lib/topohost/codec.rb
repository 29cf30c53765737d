# frozen_string_literal: true

require "json"
require_relative "values"

module Topohost
  # The two encodings. Any thread may +encode+ plain data; only one may +encode_tuple+.
  module Codec
    # Returns the fastest of the offered codecs that this interpreter has.
    def self.choose(offered)
      offered.include?("msgpack") ? Msgpack.new : Json.new
    rescue LoadError
      offered.include?("json") ? Json.new : raise(SetupError, "msgpack is needed: gem install msgpack")
    end

    # MessagePack, through the msgpack gem.
    class Msgpack
      LIST32 = 0xdd

      attr_reader :values

      def initialize
        require "msgpack"
        @values = Values.new(json: false)
        @packer = MessagePack::Packer.new
        # A symbol may repeat a text key of its hash, so a tuple that has one gets a closer look.
        @packer.register_type(0, Symbol) { |symbol| (@doubt = symbol).name }
      end

      def name = "msgpack"

      def decode(data) = MessagePack::Unpacker.new.feed(data).read

      def encode(data) = MessagePack::Packer.new.write(data).to_s

      # Most tuples are plain already. The host checks their text and their depth.
      def encode_tuple(tuple)
        @doubt = nil
        packed = @packer.write(tuple).full_pack
        @doubt ? @packer.write(values.tuple(tuple)).full_pack : packed
      rescue StandardError, SystemStackError
        @packer.clear
        encode(values.tuple(tuple))
      end

      # Encodes +map+ with one more key, up to where that key's value begins.
      def head(map, key) = encode({ **map, key => nil }).chop

      # Completes a head with a list of items that are already encoded.
      def wrap(head, items) = [head, LIST32, items.size].pack("a*CN") << items.join

      def list(items) = wrap("", items)
    end

    # JSON, with NaN and the infinities written bare.
    class Json
      OPTIONS = { allow_nan: true, max_nesting: false }.freeze

      attr_reader :values

      def initialize
        @values = Values.new(json: true)
        @generator = JSON::State.new(OPTIONS)
      end

      def name = "json"

      def decode(data) = JSON.parse(data.force_encoding(Encoding::UTF_8), OPTIONS)

      def encode(data) = JSON.generate(data, OPTIONS)

      # Most tuples hold only text, which the generator checks by itself.
      def encode_tuple(tuple)
        @generator.generate(only_text?(tuple) ? tuple : values.tuple(tuple))
      rescue JSON::GeneratorError, EncodingError
        encode(values.tuple(tuple))
      end

      def head(map, key) = encode({ **map, key => nil }).delete_suffix("null}")

      def wrap(head, items) = "#{head}[#{items.join(",")}]}"

      def list(items) = "[#{items.join(",")}]"

      private

      def only_text?(tuple) = tuple.all?(String) && tuple.map(&:encoding).count(Encoding::UTF_8) == tuple.size
    end
  end

  private_constant :Codec
end
