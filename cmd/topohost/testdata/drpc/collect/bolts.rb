def backwards(words)
  raise Topohost::Retry, "later" if words == ["retry"]

  "<#{words.reverse.join(" ")}>"
end
