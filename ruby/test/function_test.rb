# frozen_string_literal: true

require "minitest/autorun"
require "topohost"
require "topohost/server"

# Methods as users would write them.
module Samples
  module_function

  Topohost.bolt "Samples.words", emits: { default: %i[word length], odd: "word", unused: [] }
  def words(line) = line.split.each { |word| yield word, word.size }

  Topohost.tick "Samples.parallelism", bolt: "Samples.words", seconds: 5
  def parallelism = Topohost.context.parallelism

  Topohost.bolt "Samples.typed", types: { count: [Integer, nil], day: Time, plain: String }
  def typed(count, day, plain = 1) = [count, day, plain]

  def defaults(one = 1, sum = 1 + one, scale: 0.5, on: false, text: "1") = [sum, scale, on, text]

  def forwards(line, &) = words(line, &)

  def rescues
    Integer("x")
  rescue ArgumentError
    yield 0
  end

  def mentions = [:invokeblock, { yield: 1 }]
end

# What the SDK learns of a method.
class FunctionTest < Minitest::Test
  def function(name) = Topohost.const_get(:Function).new(name)

  def parameters(name, *keys) = function(name).parameters.map { |parameter| parameter.values_at(*keys) }

  def test_declared_methods_stay_ordinary
    assert_equal [["fig", 3]], Samples.to_enum(:words, "fig").to_a
    assert_equal 1, Samples.parallelism
  end

  def test_streams_and_ticks_are_described
    streams = [{ "name" => "default", "fields" => %w[word length] }, { "name" => "odd", "fields" => %w[word] }]

    assert_equal ["bolt", streams, true, 5.0],
                 function("Samples.words").description.values_at("role", "streams", "ticks", "tick_seconds")
  end

  def test_types_ask_for_conversions
    assert_equal [["int", true, ""], ["time", false, ""], ["", false, ""]],
                 parameters("Samples.typed", "type", "optional", "default_type")
  end

  def test_a_literal_default_gives_the_type_of_its_option
    assert_equal ["int", "", "float", "bool", ""], parameters("Samples.defaults", "default_type").flatten
  end

  def test_a_method_written_in_c_gets_names_for_its_parameters
    assert_equal [%w[argument1 positional]], parameters("Math.sqrt", "name", "kind")
  end

  def test_only_methods_with_a_block_emit_through_it
    yielding = %w[words forwards rescues typed mentions].select { |name| function("Samples.#{name}").yields? }

    assert_equal %w[words forwards rescues], yielding
  end

  def test_a_mistaken_declaration_says_what_to_write
    assert_match(/not 3/, assert_raises(ArgumentError) { Topohost.spout :a, emits: [3] }.message)
    assert_match(/not Array/, assert_raises(ArgumentError) { Topohost.bolt :a, types: { n: Array } }.message)
    assert_match(/name the method/, assert_raises(ArgumentError) { Topohost.bolt %w[word] }.message)
  end
end
