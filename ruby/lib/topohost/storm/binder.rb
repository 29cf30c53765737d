# frozen_string_literal: true

require_relative "conversion"

module Topohost
  module Storm
    NOT_KEPT = "needs a host that keeps it, which Storm's multilang protocol cannot ask for; " \
               'run the method in topohost, as a "ruby" component'

    # Decides where a function's arguments come from, by topohost's rules.
    class Binder
      def initialize(function, options, by_hand)
        @function = function
        @options = options
        @by_hand = by_hand
        @named = function.parameters.select { |parameter| parameter["kind"] in "positional" | "keyword" }
        @positional = @named.select { |parameter| parameter["kind"] == "positional" }
        check_known(by_hand.keys, @positional)
        check_known(options.keys, @named) unless @function.takes?("rest_by_name")
      end

      # Returns a binding as in the batch protocol. Each column also has the index of its "field".
      def bind(fields)
        matched = match(fields)
        taking, others = @named.partition { |parameter| matched.key?(parameter["name"]) }
        columns = taking.map { |parameter| { **parameter, "field" => matched[parameter["name"]] } }
        columns += rest_columns(fields, matched.values)
        options = others.filter_map { |parameter| option(parameter, fields) } + rest_options(fields)
        check_order(columns + options)
        { "columns" => columns, "options" => options }
      end

      private

      def names(parameters) = parameters.map { |parameter| parameter["name"] }

      def check_known(given, parameters)
        unknown = (given - names(parameters)).first or return

        raise SetupError, "#{@function.name} has no parameter #{unknown.inspect} among #{names(parameters)}"
      end

      def match(fields)
        unknown = (@by_hand.values - fields).first
        raise SetupError, %("args" names #{unknown.inspect}, but the fields are #{fields}) if unknown

        matched = names(@positional).to_h { |name| [name, fields.index(@by_hand.fetch(name, name))] }.compact
        matched.empty? && fields.size == 1 ? match_lone_field : matched
      end

      def match_lone_field
        free = @positional.reject { |parameter| @options.key?(parameter["name"]) || parameter["name"] == "state" }
        lone = free.one? || free.one? { |parameter| !parameter["has_default"] }
        lone ? { free.first["name"] => 0 } : {}
      end

      def option(parameter, fields)
        name = parameter["name"]
        unless @options.key?(name)
          raise SetupError, "parameter #{name.inspect} #{NOT_KEPT}" if kept?(parameter, fields)
          return if parameter["has_default"]

          raise SetupError, "nothing provides parameter #{name.inspect}; the fields are #{fields}"
        end
        type = parameter["type"].empty? && @options[name].is_a?(String) ? "default_type" : "type"
        { **parameter, "value" => Conversion.option(@options[name], parameter[type], parameter["optional"]) }
      rescue Reject => e
        raise SetupError, "parameter #{name.inspect} cannot take its option: #{e.message}"
      end

      def kept?(parameter, fields)
        fields.empty? ? parameter["name"] == "position" : parameter["name"] == "state" && !parameter["scalar"]
      end

      def rest_columns(fields, taken)
        return [] unless @function.takes?("rest", "rest_by_name")

        (fields - fields.values_at(*taken) - names(@named)).map do |name|
          { "name" => name, "rest" => true, "type" => "", "field" => fields.index(name) }
        end
      end

      def rest_options(fields)
        unnamed = @options.except(*names(@named), *fields)
        unnamed.map { |name, value| { "name" => name, "rest" => true, "value" => value } }
      end

      # Refuses an argument that would slide into the place of one that was left out.
      def check_order(arguments)
        rest, given = arguments.partition { |argument| argument["rest"] }
        ordered = names(@positional.select { |parameter| parameter["in_order"] })
        skipped, *later = ordered.drop_while { |name| names(given).include?(name) }
        later = (later & names(given)) + (@function.takes?("rest_by_name") ? [] : names(rest))
        return unless skipped && later.any?

        raise SetupError, "#{@function.name} cannot be given #{later.first.inspect} without #{skipped.inspect}"
      end
    end
  end
end
