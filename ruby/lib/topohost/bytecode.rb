# frozen_string_literal: true

module Topohost
  # What reflection does not tell about a method. For one written in C, there is nothing to tell.
  class Bytecode
    PARAMETERS = 11
    BODY = 13
    SMALL_INTEGERS = { putobject_INT2FIX_0_: 0, putobject_INT2FIX_1_: 1 }.freeze

    def initialize(method)
      @method = method
      @code = RubyVM::InstructionSequence.of(method).to_a
    end

    # Whether it has a +yield+. A call that yields nothing must not have its return value emitted.
    def yields? = invokes_block?(@code)

    # The defaults that are written as plain values, by parameter.
    def literal_defaults
      return {} if @code.empty?

      names = @method.parameters.filter_map { |kind, name| name if kind == :opt }
      keywords = @code[PARAMETERS].fetch(:keyword, []).grep(Array)
      names.zip(@code[PARAMETERS].fetch(:opt, [])).to_h.transform_values { |label| literal_at(label) }
           .merge(keywords.to_h { |name, value| [name, value] })
    end

    private

    def invokes_block?(code)
      return false if code in [:putobject | :duparray | :duphash | :definemethod | :definesmethod, *]

      (code in [:invokeblock, Hash]) || code.grep(Array).any? { |part| invokes_block?(part) }
    end

    def literal_at(label)
      (operation, value), (following,) = @code[BODY].drop_while { |item| item != label }.grep(Array)
      return unless following&.start_with?("setlocal")

      (operation in :putobject | :putstring | :putchilledstring) ? value : SMALL_INTEGERS[operation]
    end
  end

  private_constant :Bytecode
end
