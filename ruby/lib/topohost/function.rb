# frozen_string_literal: true

require_relative "bytecode"

module Topohost
  # The component cannot run, for a reason that needs no backtrace.
  class SetupError < StandardError; end

  # A user's method, and what it takes and emits.
  class Function
    KINDS = {
      req: "positional", opt: "positional", keyreq: "keyword", key: "keyword", rest: "rest",
      keyrest: "rest_by_name"
    }.freeze
    DEFAULT_TYPES = { Integer => "int", Float => "float", TrueClass => "bool", FalseClass => "bool" }.freeze

    class << self
      # Loads FILE:METHOD or feature:METHOD, where METHOD may be Some::Module.name.
      def load_target(target)
        source, name = target.match(/\A(.*[^:]):([^:].*)\z/m)&.captures
        raise SetupError, "#{target.inspect} does not name a method; write FILE:METHOD" unless name

        source.end_with?(".rb") ? load_file(File.expand_path(source)) : require(source)
        check_declarations
        new(name)
      end

      private

      def load_file(path)
        raise SetupError, "there is no file #{path}" unless File.file?(path)

        require path
      end

      # A misspelt name would otherwise leave its method without its conversions.
      def check_declarations
        Declaration.all.each_key do |name|
          new(name)
        rescue SetupError => e
          raise SetupError, "#{name.inspect} is declared, but #{e.message}"
        end
      end
    end

    attr_reader :name, :receiver, :selector, :declaration, :parameters

    def initialize(name)
      @name = name
      @declaration = Declaration.all[name] || Declaration.new
      holder, _, selector = name.rpartition(".")
      @receiver = holder.empty? ? TOPLEVEL_BINDING.receiver : constant(holder)
      @selector = selector.to_sym
      method = find(top_level: holder.empty?)
      @has_yield = (bytecode = Bytecode.new(method)).yields?
      @takes_block = !method.parameters.assoc(:block).nil?
      @parameters = describe_parameters(method, bytecode.literal_defaults)
      check_types
    end

    # Whether it emits through a block, and not by returning.
    def yields? = @has_yield || @takes_block

    # Whether it takes a block without a +yield+ of its own, as a wrapper around any method does.
    def forwards_block? = @takes_block && !@has_yield

    def takes?(*kinds) = parameters.any? { |parameter| kinds.include?(parameter["kind"]) }

    def tick = declaration.tick_name && (@tick ||= Function.new(declaration.tick_name))

    def timer = declaration.timer_name && (@timer ||= Function.new(declaration.timer_name))

    def description
      {
        "role" => declaration.role, "parameters" => parameters,
        "streams" => declaration.streams.map { |name, fields| { "name" => name, "fields" => fields } },
        "ticks" => !tick.nil?, "tick_seconds" => declaration.tick_seconds,
        "keeps" => true, "timer" => timer && { "name" => timer.name, "parameters" => timer.parameters }
      }
    end

    private

    def constant(path)
      Object.const_get(path)
    rescue NameError
      raise SetupError, "there is no module or constant #{path}"
    end

    def find(top_level:)
      known = top_level ? top_level_methods : receiver.methods - Object.methods
      exists = top_level ? known.include?(selector) : receiver.respond_to?(selector)
      return Kernel.instance_method(:method).bind_call(receiver, selector) if exists

      raise SetupError, "there is no method #{name.inspect}.#{suggestion(known)}"
    end

    # Leaves out what every object has, so that a missing +format+ is not taken for Kernel's.
    def top_level_methods
      (receiver.private_methods + receiver.methods).select do |candidate|
        method = Kernel.instance_method(:method).bind_call(receiver, candidate)
        method.source_location && !Kernel.ancestors.include?(method.owner)
      end
    end

    def suggestion(known)
      require "did_you_mean"
      nearest = DidYouMean::SpellChecker.new(dictionary: known.map(&:to_s)).correct(selector.to_s).first
      return " Did you mean #{nearest.inspect}?" if nearest

      name.include?(".") ? "" : " For a module's method, write \"Module.#{name}\"."
    end

    def describe_parameters(method, defaults)
      method.parameters.each_with_index.filter_map do |(kind, name), index|
        next unless KINDS.key?(kind)

        label = name ? name.to_s : "argument#{index + 1}"
        conversion = declaration.types[label]
        {
          "name" => label, "kind" => KINDS[kind], "type" => "", "optional" => false, **conversion.to_h,
          "has_default" => (kind in :opt | :key), "in_order" => kind == :opt,
          "default_type" => conversion ? "" : type_of(defaults[name]), "scalar" => scalar?(conversion, defaults[name])
        }
      end
    end

    def type_of(default) = DEFAULT_TYPES.fetch(default.class, "")

    def scalar?(conversion, default) = !conversion.nil? || default.is_a?(String) || DEFAULT_TYPES.key?(default.class)

    def check_types
      names = parameters.map { |parameter| parameter["name"] }
      unknown = (declaration.types.keys - names).first or return

      raise SetupError, "its types name #{unknown.inspect}, and its parameters are #{names.join(", ")}"
    end
  end

  private_constant :SetupError, :Function
end
