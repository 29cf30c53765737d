# frozen_string_literal: true

require "topohost"

Topohost.bolt :relay, emits: %w[value trail]
def relay(value, trail) = [value, "#{trail} ruby"]
