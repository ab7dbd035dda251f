-- Queues functions for the CPU in several streams, and looks at what each of them holds up: its own
-- stream, other streams' kernels, and other streams' host functions.

-- experiment { ... } is a call with one table as its argument. It returns the params, with any
-- key=value from the command line in place. [[ ]] is a string that may span lines.
local p = experiment {
  question = "Do host functions in different streams run at the same time?",
  keywords = [[cudaLaunchHostFunc, cudaStreamAddCallback, stream callback blocks other streams,
    callbacks are serialized, host function overhead, callback latency, host node in a graph,
    callback thread, CPU work in a stream, callbacks prevent concurrency]],
  params = { streams = 4, seconds = 4 * ms },
  least = { streams = 2, seconds = 2 * ms },
}

if device.launchesBlock then
  answer([[What a host function holds up cannot be tested here: every launch holds the CPU until
    its work has ended, so no two streams ever have work at once.]])
  return
end

local streams = {}
for i = 1, p.streams do
  streams[i] = stream { nonBlocking = true }
end
local first = streams[1] -- Lists count from 1.
local second = streams[2]

-- The slow function sleeps, so that a lack of CPU cores cannot be why two do not overlap.
local function slow()
  sleep(p.seconds)
end

local function quick()
end

-- ipairs gives each position and value of a list, and _ stands for one that is not needed.
local function functionInEachStream()
  for _, s in ipairs(streams) do
    launchHostFunc(s, slow)
  end
end

local function kernelInEachStream()
  for _, s in ipairs(streams) do
    kernels.hold(p.seconds, s)
  end
end

local results = benchEach({
  ["one host function"] = function() launchHostFunc(first, slow) end,
  ["a host function in each stream"] = functionInEachStream,
  ["a kernel in each stream"] = kernelInEachStream,
}, { method = "latency", budget = 0.2 })
report.table(string.format("%d streams, with work of %s each", p.streams, units.time(p.seconds)),
  results)

--- Queues two short kernels in one stream.
---@param between function|nil A host function to queue between them.
local function twoKernels(between)
  kernels.hold(0, first)
  if between then
    launchHostFunc(first, between)
  end
  kernels.hold(0, first)
end

-- native leaves Lua's own time out, which it cannot do where a host function is to run.
local costs = benchEach({
  ["nothing between"] = { function() twoKernels() end, native = true },
  ["an empty host function between"] = function() twoKernels(quick) end,
}, { method = "latency", budget = 0.2 })
report.table("Two short kernels in one stream", costs)

-- A host function changes the data between a download and an upload, with no wait by the script.
local onHost = alloc.pinned(1):fill(0)
local onDevice = alloc.device(1):fill(1)
local bytes = onHost:as("u8")
memcpyAsync(onHost, onDevice, first)
launchHostFunc(first, function() bytes[0] = bytes[0] + 1 end)
memcpyAsync(onDevice, onHost, first)
first:sync()
expect(onDevice:equals(alloc.pageable(1):fill(2)), "a host function ran in its stream's order")

--- Starts the slow function, and gives a second stream a kernel when a quarter of it has run.
---@param before function|nil A host function to queue ahead of the kernel.
local function kernelMeanwhile(before)
  launchHostFunc(first, slow)
  sleep(p.seconds / 4)
  if before then
    launchHostFunc(second, before)
  end
  kernels.hold(p.seconds / 16, second)
end

local meanwhile = benchEach({
  ["the kernel alone"] = function() kernelMeanwhile() end,
  ["behind an empty host function"] = function() kernelMeanwhile(quick) end,
}, { only = second, budget = 0.2 })
report.table(string.format("A kernel of %s, while another stream's host function runs",
  units.time(p.seconds / 16)), meanwhile)
report.timeline("The second of those", trace(function() kernelMeanwhile(quick) end))

--- Says whether the second stream waited for the rest of the slow function, or for most of it.
---@param result Result
---@return boolean|string verdict It is "untested" if the noise hides the answer.
local function wasHeldUp(result)
  if result.low > p.seconds / 2 then
    return true
  elseif result.high < p.seconds / 4 then
    return false
  end
  return "untested"
end

local plain = meanwhile["the kernel alone"]
local chained = meanwhile["behind an empty host function"]

-- Functions that took turns would need as many times as long as there are streams. The line is
-- drawn half way between that and perfect overlap.
local one = results["one host function"]
local several = results["a host function in each stream"]
local takeTurns = fasterVerdict(one, several, (1 + p.streams) / 2)

local overlap = "untested"
local lead = "This run was too noisy to settle whether host functions in different streams overlap."
if takeTurns == true then
  overlap = false
  lead = "No, host functions take turns here, even in different streams."
elseif takeTurns == false then
  overlap = true
  lead = "Yes, host functions in different streams overlap here."
end

claim("Host functions in different streams run at the same time.",
  overlap,
  "One took %s, and %d in as many streams took %s.",
  units.time(one.time), p.streams, units.time(several.time))
claim("A slow host function holds up a kernel in another stream.",
  wasHeldUp(plain),
  "A kernel of %s was done in %s.", units.time(p.seconds / 16), units.time(plain.time))
claim("A slow host function holds up another stream that has an empty one of its own.",
  wasHeldUp(chained),
  "The empty function and that kernel were done in %s.", units.time(chained.time))

answer([[%s One took %s, and %d in as many streams took %s. While one ran, another stream's kernel
  was done in %s, or in %s if an empty host function was ahead of it. Two short kernels take
  %s, and %s with an empty one between them, which includes gpulab's cost of entering Lua. CUDA
  documents that host functions may be serialized, so have them only signal a thread of your own.]],
  lead, units.time(one.time), p.streams, units.time(several.time),
  units.time(plain.time), units.time(chained.time),
  units.time(costs["nothing between"].time),
  units.time(costs["an empty host function between"].time))
