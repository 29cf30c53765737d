# frozen_string_literal: true

require "minitest/autorun"
require "topohost"
require "topohost/codec"
require "topohost/stored"

# State must come back from the host as it went.
class StoredTest < Minitest::Test
  Stored = Topohost.const_get(:Stored)
  CODECS = %w[msgpack json].map { |name| Topohost.const_get(:Codec).choose([name]) }
  VALUES = [
    [nil, true, 1, 1.0, "梨", { "a" => [] }], :a, { a: 1 }, { a: 1, "a" => 2, 3 => 4, [5] => 6 }, Set[1, :b],
    Time.utc(2024, 5, 1, 10, 0, 0.1), Time.new(2024, 5, 1, 0, 0, 0, "+02:00"), Date.new(2024, 2, 29), 1r / 3, 2**70,
    "\xff".b, "é".encode("ISO-8859-1"), { "$Set" => [1] }, { "$Set": [1] }
  ].freeze

  def through_store(state, codec) = Stored.new.load(codec.decode(codec.encode(Stored.new.dump(state))))

  def test_state_comes_back_the_same
    CODECS.product(VALUES) do |codec, value|
      assert_equal({ v: value }.inspect, through_store({ v: value }, codec).inspect)
    end
  end

  def test_a_hash_keeps_its_default
    CODECS.each { |codec| assert_equal 0, through_store({ counts: Hash.new(0) }, codec)[:counts]["fig"] }
  end

  def test_other_values_are_named
    [Object.new, Hash.new { 0 }, Class.new(Array).new].each do |value|
      error = assert_raises(TypeError) { Stored.new.dump({ n: 1, a: [0, value] }) }
      assert_match(/\Astate\[:a\]\[1\] cannot be stored: it is /, error.message)
    end
  end
end
