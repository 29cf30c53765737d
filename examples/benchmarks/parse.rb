# frozen_string_literal: true

# The columns of a mobilelog record that are kept, counted from 0.
COLUMNS = [0, 1, 2, 4, 6, 12, 5, 7, 13, 28, 29, 30, 31, 32, 33].freeze

def parse(line) = line.split("|").values_at(*COLUMNS)
