# frozen_string_literal: true

def large(id, amount, limit: 0)
  id if amount.to_f > limit
end
