# frozen_string_literal: true

require_relative "codec"

module Topohost
  # The pipes to the host, and Storm's framing on them, in which every handshake is written.
  class Pipes
    MSGPACK_MAPS = [*0x80..0x8f, 0xde, 0xdf].freeze

    attr_reader :input

    # Off descriptors 0 and 1, the protocol is safe from puts, gets, C libraries and subprocesses.
    def self.take_over
      pipes = new($stdin.dup.binmode, $stdout.dup.binmode)
      $stdin.reopen(File::NULL)
      $stdout.reopen($stderr).sync = true
      pipes
    end

    def initialize(input, output)
      @input = input
      @output = output
      output.sync = true
      first = input.getbyte
      input.ungetbyte(first)
      @codec = Codec.choose([MSGPACK_MAPS.include?(first) ? "msgpack" : "json"])
      @unpacker = MessagePack::Unpacker.new(input) if @codec.name == "msgpack"
    end

    def values = @codec.values

    # Returns the next message, or nil if the host has hung up.
    def receive
      return @unpacker.read if @unpacker

      text = +""
      until (line = input.readline).chomp == "end"
        text << line
      end
      @codec.decode(text)
    rescue EOFError
      nil
    end

    # Frames a message of plain values. Storm's JSON has no NaN.
    def encode(message)
      return @codec.encode(message) if @unpacker

      "#{JSON.generate(message, max_nesting: false)}\nend\n"
    rescue JSON::GeneratorError
      raise TypeError, "Storm's JSON cannot carry NaN or an infinity"
    end

    def post(message) = write(encode(message))

    def write(*data)
      @output.write(*data)
    rescue Errno::EPIPE
      Process.exit!(0) # The host is gone, and will redo whatever it has not seen.
    end
  end

  private_constant :Pipes
end
