-- Runs those commands of one part of a delivery that have not been run.
-- KEYS: the marker, and each command's key.
-- ARGV: the run, the delivery's number, how many commands come before this part,
-- and for each command its verb, its number of arguments and those.
-- The marker holds a run, a delivery's number, how many of its commands are done, and the run before.
local run, number, before = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local last, lastNumber, done, earlier = string.match(redis.call('GET', KEYS[1]) or '', '^(%S+) (%d+) (%d+) (%S+)$')
if run == earlier then
  return {'superseded'}
elseif run ~= last then
  done, earlier = 0, last or '-'
elseif tonumber(lastNumber) > number then
  return {'done'}
elseif tonumber(lastNumber) < number then
  done = 0
end
done = tonumber(done)
local count = #KEYS - 1
if done < before then
  return {'early'}
elseif done >= before + count then
  return {'done'}
end

local function mark(n)
  return redis.pcall('SET', KEYS[1], string.format('%s %s %d %s', run, ARGV[2], before + n, earlier))
end
-- This comes first because a full server refuses only a script's first write.
local marked = mark(count)
if marked.err then
  return marked
end
local at = 4
for i = 1, count do
  local stop = at + 1 + ARGV[at + 1]
  if before + i > done then
    local reply = redis.pcall(ARGV[at], KEYS[i + 1], unpack(ARGV, at + 2, stop))
    if type(reply) == 'table' and reply.err then
      mark(i - 1)
      return {'refused', KEYS[i + 1], reply.err}
    end
  end
  at = stop + 1
end
return {'done'}
