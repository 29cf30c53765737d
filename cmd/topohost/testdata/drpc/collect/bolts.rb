# frozen_string_literal: true

def backwards(words)
  raise Topohost::Retry, "later" if words == ["retry"]

  "<#{words.reverse.join(" ")}>"
end
