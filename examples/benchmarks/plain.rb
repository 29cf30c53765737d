# frozen_string_literal: true

# The job of ruby.json without a host: ruby plain.rb DIR. It prints the number of records for each HOST.

require_relative "parse"

HOST = 12

counts = Hash.new(0)
Dir.glob("*.TXT", base: ARGV.fetch(0)).each do |name|
  File.foreach(File.join(ARGV[0], name), chomp: true, encoding: "UTF-8") { |line| counts[parse(line)[HOST]] += 1 }
end
counts.sort.each { |host, count| puts "#{host} #{count}" }
