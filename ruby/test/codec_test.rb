# frozen_string_literal: true

require "date"
require "minitest/autorun"
require "topohost"
require "topohost/server"

# What both codecs owe.
module CodecContract
  def crossed(*values) = codec.decode(codec.encode_tuple(values))

  def test_symbols_times_and_other_encodings_become_text
    assert_equal ["a", { "b" => ["c"] }, "é"], crossed(:a, { b: [:c] }, "é".encode("UTF-16LE"))
    assert_equal ["2014-01-09T08:55:00+08:00", "2014-01-09T00:00:00.000000001+00:00", "2014-01-09T08:00:00+00:00"],
                 crossed(Time.new(2014, 1, 9, 8, 55, 0, "+08:00"), Time.at(1_389_225_600, 1, :nsec, in: "UTC"),
                         DateTime.new(2014, 1, 9, 8))
  end

  def test_a_refused_tuple_leaves_nothing_behind
    assert_raises(TypeError) { crossed("before", [Object.new]) }
    assert_raises(RangeError) { crossed(-(2**63) - 1) }
    assert_raises(ArgumentError) { crossed({ a: 1, "a" => 2 }) }
    assert_equal ["after"], crossed("after")
  end

  def test_encoded_items_can_be_wrapped
    items = [codec.encode(nil), codec.encode_tuple(["李"])]

    assert_equal({ "a" => 1, "b" => [nil, ["李"]] }, codec.decode(codec.wrap(codec.head({ "a" => 1 }, "b"), items)))
  end
end

# JSON refuses what it would change.
class JsonTest < Minitest::Test
  include CodecContract

  def codec = @codec ||= Topohost.const_get(:Codec)::Json.new

  def test_what_it_cannot_carry
    assert_match(/bytes/, assert_raises(TypeError) { crossed("a".b) }.message)
    assert_match(/map key nil/, assert_raises(TypeError) { crossed([{ nil => 1 }]) }.message)
    assert_match(/not valid UTF-8/, assert_raises(EncodingError) { crossed("\xff") }.message)
  end
end

# msgpack carries more.
class MsgpackTest < Minitest::Test
  include CodecContract

  def codec
    @codec ||= Topohost.const_get(:Codec)::Msgpack.new
  rescue LoadError
    skip "the gem msgpack is missing"
  end

  def test_bytes_and_keys_keep_their_types
    assert_equal [Encoding::BINARY, Encoding::UTF_8], crossed("a".b, 1.to_s).map(&:encoding)
    assert_equal [{ 1 => "a" }], crossed({ 1 => :a })
  end
end
