-- Moves the blocks of a paged cache between pinned memory and the GPU, scattered on both sides. For
-- each size of block and each direction it times every way, and then how much each delays a kernel
-- that is reading device memory meanwhile, as a model's decoding step does.

-- experiment { ... } is a call with one table as its argument. It returns the params, with any
-- key=value from the command line in place. [[ ]] is a string that may span lines.
local p = experiment {
  question = "How should I move the blocks of a paged KV cache?",
  keywords = [[KV cache offload, KV cache swap, swap blocks, paged attention blocks to CPU,
    swap in and swap out, scattered blocks, block size for offloading, vLLM CPU offload,
    transfer delays decode, tail latency of a kernel during transfers]],
  params = { size = 16 * MiB, from = 4 * KiB, to = 256 * KiB, grid = 2, weights = 128 * MiB },
  least = { size = 1, from = 1, to = 1, grid = 1, weights = 1 },
}

local STEP = 4 -- Each size of block is this many times the one before.
local BUDGET = 0.06 -- The seconds that bench may spend on each way.
local TAIL_SAMPLES = 400 -- The 99th percentile needs at least 299.
local GENTLE = 1.15 -- A way is gentle if it stretches the kernel's tail by less than this.
local MOST_BLOCKS = 65536 -- A loop of more would take minutes to time.
local ONE_COPY = "one copy"
local NO_WAY = "none of them"
local SMALL_KERNEL = string.format("kernel with grid %d", p.grid)

if p.from > p.to or p.to > p.size then
  error("from and to are sizes of blocks, and must be in order and within size", 0)
elseif p.size / p.from > MOST_BLOCKS then
  -- .. joins two strings.
  error("that is over " .. MOST_BLOCKS .. " blocks; raise from, or lower size", 0)
end

if device.launchesBlock then
  answer([[How to move blocks beside a running kernel cannot be tested here: every launch holds the
    CPU until its kernel has ended.]])
  return
end

-- Each side has twice the room that the blocks need, so that they lie apart.
local onHost = alloc.pinned(2 * p.size)
local onDevice = alloc.device(2 * p.size)
local expected = alloc.device(2 * p.size)
local weights = alloc.device(p.weights)
local transfers = stream { nonBlocking = true }
local compute = stream { nonBlocking = true }

local directions = {
  { name = "up", dst = onDevice, src = onHost },
  { name = "down", dst = onHost, src = onDevice },
}
-- clock says what times the other kernel's tail, for the reasons given further down.
local ways = {
  { name = "loop", clock = "gpu", options = { way = "loop" } },
  { name = "kernel", clock = "host", options = { way = "kernel" } },
  { name = SMALL_KERNEL, clock = "host", options = { way = "kernel", grid = p.grid } },
}
-- A kernel's writes across the link hold other kernels up so much that even two blocks can be many.
if p.grid > 1 then
  local smallest = { way = "kernel", grid = 1 }
  table.insert(ways,
    { name = "kernel with grid 1", clock = "host", options = smallest, isExtra = true })
end
table.insert(ways, { name = "staging", clock = "gpu", options = { way = "staging" } })

-- Not every driver has batches. tryFeature returns false and why, if a function used a missing
-- feature.
local hasBatches, whyNoBatches = tryFeature(function()
  memcpyBlocks(onDevice, { 0 }, onHost, { 0 }, 1, transfers, { way = "batch" })
end)
transfers:sync()
if hasBatches then
  table.insert(ways, 2, { name = "batch", clock = "gpu", options = { way = "batch" } })
end

--- Picks the places of some blocks at random, from twice as many.
---@param count integer
---@param width integer
---@return integer[] offsets
local function scatter(count, width)
  local free = {}
  for i = 1, 2 * count do -- Lists count from 1, and offsets from 0.
    free[i] = (i - 1) * width
  end
  local offsets = {}
  for i = 1, count do
    local chosen = math.random(i, 2 * count)
    offsets[i] = free[chosen]
    free[chosen] = free[i]
  end
  return offsets
end

local function readWeights()
  kernels.read(weights, compute)
end

-- Whether some load ran out while the kernel was being timed, which flatters that way.
local loadRanOut = false

--- Gives the 99th percentile of the kernel's time while launches are kept queued on another stream.
--- The host's clock is used, since the kernel may have to wait for room before it can start.
---@param queue function
---@return number seconds
local function tailBesideLaunches(queue)
  local graph = capture(transfers, queue) -- It is launched quickly, however many blocks it moves.
  local result = bench(readWeights,
    { during = function() graph:launch(transfers) end, samples = TAIL_SAMPLES })
  loadRanOut = loadRanOut or result.warned.partlyAlone ~= nil
  return result:percentile(99)
end

--- Gives the same while another thread loops on a function that holds the host. The GPU's clock is
--- used, since the host's would also count this thread's waits for the other one's Lua.
---@param work function
---@return number seconds
local function tailBesideThread(work)
  local done = false
  local other = thread(function()
    while not done do
      work()
    end
  end)
  local result = bench(readWeights, { during = other, method = "gated", samples = TAIL_SAMPLES })
  done = true
  other:join()
  return result:percentile(99)
end

--- Gives the 99th percentile of the kernel alone, by each of those clocks.
---@return table<string, number>
local function tailsAlone()
  local byHost = bench(readWeights, { method = "latency", samples = TAIL_SAMPLES })
  return { host = byHost:percentile(99), gpu = tailBesideThread(function() sleep(1 * ms) end) }
end

--- Checks and times every way for one size of block and one direction.
---@param width integer
---@param direction table
---@return table setting
local function measure(width, direction)
  local count = math.floor(p.size / width)
  local dstOffsets = scatter(count, width)
  local srcOffsets = scatter(count, width)
  local dst = direction.dst
  local src = direction.src:random(width)

  -- The driver's own copies show what every way must deliver, and what it must leave alone.
  expected:fill(0)
  memcpyBlocks(expected, dstOffsets, src, srcOffsets, width, transfers, { way = "loop" })
  transfers:sync()
  expect(expected:slice(dstOffsets[count], width):equals(src:slice(srcOffsets[count], width)),
    "the blocks arrived each way")

  local cases = {}
  local tails = {}
  -- ipairs gives each position and value of a list, and _ stands for one that is not needed.
  for _, way in ipairs(ways) do
    local function move()
      memcpyBlocks(dst, dstOffsets, src, srcOffsets, width, transfers, way.options)
    end
    local function moveAndWait()
      move()
      transfers:sync()
    end
    dst:fill(0) -- Otherwise data left by an earlier way would satisfy the check.
    moveAndWait()
    expect(dst:equals(expected), "the blocks arrived each way")
    cases[way.name] = move
    if way.clock == "host" then
      tails[way.name] = tailBesideLaunches(move)
    else
      tails[way.name] = tailBesideThread(moveAndWait)
    end
  end
  cases[ONE_COPY] = function() memcpyAsync(dst, src, count * width, transfers) end

  -- The latency method uses the host's clock, so it includes the cost of making the calls. native
  -- makes them with no Lua between, so that the cost is CUDA's alone.
  local results = benchEach(cases, { method = "latency", native = true, budget = BUDGET })
  return { width = width, direction = direction.name, results = results, tails = tails }
end

-- A tail is noisy, so the kernel is timed alone both before and after, and the longer counts.
local aloneBefore = tailsAlone()
local settings = {}
for _, direction in ipairs(directions) do
  local width = p.from
  while width <= p.to do
    table.insert(settings, measure(width, direction))
    width = width * STEP
  end
end
local aloneAfter = tailsAlone()

-- From here on, each tail is a multiple of that alone.
for _, setting in ipairs(settings) do
  for _, way in ipairs(ways) do
    local alone = math.max(aloneBefore[way.clock], aloneAfter[way.clock])
    setting.tails[way.name] = setting.tails[way.name] / alone
  end
end

--- Names the fastest way whose tail is under a limit, or gives nil if there is none.
---@param setting table
---@param longestTail number
---@return string?
local function fastest(setting, longestTail)
  local best = nil
  for _, way in ipairs(ways) do
    local isFaster = best == nil or setting.results[way.name].time < setting.results[best].time
    if isFaster and setting.tails[way.name] < longestTail then
      best = way.name
    end
  end
  return best
end

--- Lists the ways that are not clearly slower than the best.
---@param setting table
---@param best string
---@return string[]
local function closeTo(setting, best)
  local close = {}
  for _, way in ipairs(ways) do
    local verdict = versus(setting.results[best], setting.results[way.name])
    if way.name ~= best and verdict ~= "faster" then
      table.insert(close, way.name)
    end
  end
  return close
end

--- Names the way with the shortest tail, among the best and those that are close to it.
---@param setting table
---@param best string
---@param close string[]
---@return string
local function leastDisturbing(setting, best, close)
  local chosen = best
  for _, name in ipairs(close) do
    if setting.tails[name] < setting.tails[chosen] then
      chosen = name
    end
  end
  return chosen
end

local rows = {}
-- Stored results are compared by the numbers of the first table's rows, so no others go into it.
local extraRows = {}
local winners = {}
local curves = { up = {}, down = {} }
for _, setting in ipairs(settings) do
  for _, way in ipairs(ways) do
    local result = setting.results[way.name]
    local share = 100 * result:against(setting.results[ONE_COPY]).speedup
    local tail = setting.tails[way.name]
    local row = { setting.direction, setting.width, way.name, result, share, tail }
    if way.isExtra then
      table.insert(extraRows, row)
    else
      table.insert(rows, row)
    end

    local series = curves[setting.direction]
    series[way.name] = series[way.name] or {} -- a or b gives b if a is nil.
    table.insert(series[way.name], { setting.width, result.rate })
  end
  local best = fastest(setting, math.huge)
  local close = closeTo(setting, best)
  setting.advised = leastDisturbing(setting, best, close)
  setting.gentlest = fastest(setting, GENTLE) or NO_WAY
  table.insert(winners,
    { setting.direction, setting.width, best, table.concat(close, "; "), setting.gentlest })
end

local columns = { "direction", "block [B]", "way", "rate [B/s]", "of one copy [%]", "tail [×]" }
report.table(
  string.format("Moving %s in blocks (tail: another kernel's 99th percentile, over that alone)",
    units.bytes(p.size)),
  columns, rows)
if #extraRows > 0 then
  report.table("The same, with the smallest grid", columns, extraRows)
end
report.table(string.format("The winners (gentle: with a tail under %.2f×)", GENTLE),
  { "direction", "block [B]", "fastest", "not clearly slower", "fastest gentle way" }, winners)
for _, direction in ipairs(directions) do
  plot(curves[direction.name], {
    title = "Scattered blocks, " .. direction.name,
    xLabel = "block [B]",
    yLabel = "rate [B/s]",
    logX = true,
  })
end

--- Puts one field of the settings into words, such as: "kernel" at 4 KiB, "batch" at 16 KiB.
---@param direction string
---@param field string
---@return string
local function bySize(direction, field)
  local runs = {}
  for _, setting in ipairs(settings) do
    local last = runs[#runs] -- #runs is the length of the list.
    if setting.direction == direction and last ~= nil and last.name == setting[field] then
      last.upTo = " to " .. units.bytes(setting.width)
    elseif setting.direction == direction then
      table.insert(runs, { name = setting[field], from = units.bytes(setting.width), upTo = "" })
    end
  end
  for _, run in ipairs(runs) do
    if run.name ~= NO_WAY then
      run.name = string.format("%q", run.name)
    end
  end
  if #runs == 1 and p.from * STEP <= p.to then
    return runs[1].name .. " at every size tried"
  end
  local words = {}
  for i, run in ipairs(runs) do
    words[i] = string.format("%s at %s%s", run.name, run.from, run.upTo)
  end
  return table.concat(words, ", ")
end

local smallest = settings[1].results
claim(string.format("One kernel uploads scattered blocks of %s faster than a loop of copies.",
    units.bytes(p.from)),
  fasterVerdict(smallest.kernel, smallest.loop),
  "The kernel is %s the loop.", relative(smallest.kernel, smallest.loop))

local caveats = {}
if not hasBatches then
  table.insert(caveats, string.format("A batched copy cannot be tested here (%s).", whyNoBatches))
end
if loadRanOut then
  table.insert(caveats, "Some transfers by a kernel ran out meanwhile, so their tails may be low.")
end

answer([[For speed alone, upload by %s; download by %s. Of the ways that were not clearly slower
  than the fastest, those delayed another kernel least. Beside a running kernel, use the fastest way
  that kept its 99th percentile under %.2f times what it was alone. For uploads that was %s; for
  downloads, %s. Alone, that percentile was %s before the runs and %s after, so take smaller
  differences for noise. %s]],
  bySize("up", "advised"), bySize("down", "advised"), GENTLE,
  bySize("up", "gentlest"), bySize("down", "gentlest"),
  units.time(aloneBefore.host), units.time(aloneAfter.host), table.concat(caveats, " "))
