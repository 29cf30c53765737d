# frozen_string_literal: true

module Topohost
  # Calls a function the way that the host has bound it.
  #
  # +call(columns, row)+ is generated for each input, so that a tuple costs one direct call, as it
  # would in a loop that the user wrote. Names from the topology reach it as values, never as source.
  class Call
    NO_ARGUMENTS = { "columns" => [], "options" => [] }.freeze

    # The host converts text to the other types itself, because the encodings can carry those.
    BUILDERS = {
      "time" => :to_time, "[time]" => :to_times, "[time?]" => :to_times,
      "path" => :to_path, "[path]" => :to_paths, "[path?]" => :to_paths
    }.freeze

    # Warns once if a method that only passes its block on seems to give its results by returning them.
    module BlockWatch
      def call(columns, row, &block)
        return super if @settled

        result = super(columns, row) { |*values| (@settled = block).call(*values) }
        return if @settled || result.nil? || result == []

        @settled = true
        Kernel.warn("#{@function.name} takes a block, so only what it yields is emitted, and not what it returns")
      end
    end

    attr_reader :yields

    # What the parameters of these names take, if the host provides them.
    attr_writer :state, :timer

    def initialize(function, binding = NO_ARGUMENTS)
      @function = function
      @receiver = function.receiver
      @yields = function.yields?
      @constants = []
      instance_eval <<~RUBY, __FILE__, __LINE__ + 1
        # def call(columns, row, &) = @receiver.__send__(:words, columns[0][row], shortest: @constants[0], &)
        def call(columns, row, &) = @receiver.__send__(#{[function.selector.inspect, *arguments(binding)].join(", ")}, &)
      RUBY
      singleton_class.prepend(BlockWatch) if function.forwards_block?
    end

    # Yields each thing that one call emits. Several values yielded at once come as a Several.
    def each_result(columns = [], row = 0)
      gather = proc { |*values| yield Several.of(values) }
      return call(columns, row, &gather) if yields

      result = call(columns, row)
      result.is_a?(Enumerator) ? result.each(&gather) : yield(result)
    end

    private

    def arguments(binding)
      rest, given = sources(binding)
      (binding["provided"].to_a & %w[state timer]).each { |name| given[name] = "@#{name}" }
      @function.parameters.flat_map do |parameter|
        name = parameter["name"]
        case parameter["kind"]
        when "positional" then given.fetch(name, [])
        when "keyword" then given.key?(name) ? "#{name}: #{given[name]}" : []
        when "rest" then @function.takes?("rest_by_name") ? [] : rest.values
        else rest.map { |key, source| "#{constant(key.to_sym)} => #{source}" }
        end
      end
    end

    # Returns the source of each value by its name: those for the rest, and those for named parameters.
    def sources(binding)
      columns = binding["columns"].each_with_index.map do |column, index|
        [column, "#{builder(column)}(columns[#{index}][row])"]
      end
      options = binding["options"].map do |option|
        build = builder(option)
        [option, constant(build ? __send__(build, option["value"]) : option["value"])]
      end
      (columns + options).partition { |argument, _| argument["rest"] }
                         .map { |pairs| pairs.to_h.transform_keys { |argument| argument["name"] } }
    end

    def builder(argument)
      require "time" if argument["type"]&.include?("time")
      BUILDERS[argument["type"]]
    end

    def constant(value) = "@constants[#{@constants.push(value).size - 1}]"

    def to_time(text) = text && Time.iso8601(text)

    def to_path(text) = text.is_a?(String) ? Pathname.new(text) : text

    def to_times(texts) = texts.is_a?(Array) ? texts.map { |text| to_time(text) } : texts

    def to_paths(texts) = texts.is_a?(Array) ? texts.map { |text| to_path(text) } : texts
  end

  private_constant :Call
end
