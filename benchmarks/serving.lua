-- Measures staging, files and scattered blocks, each in turn with what it is set against. serving.py
-- turns the facts into a table. Every way's data is checked first.

local p = experiment {
  question = "Do files, pageable memory and scattered blocks move at the link's rate?",
  params = { file = "", fileSize = 2 * GiB, large = 256 * MiB, upGrid = 2, downGrid = 1 },
}

local SMALL = 8 * MiB
local PAUSE = 5 * ms -- The staging threads are asleep after this long.
local TAIL_SAMPLES = 3000

local transfers = stream { nonBlocking = true }
local compute = stream { nonBlocking = true }

--- Times some functions in turns, and keeps each one's rate as a fact.
---@param title string
---@param cases table<string, function>
---@param options table
local function record(title, cases, options)
  for name, result in pairs(benchEach(cases, options)) do
    fact(title .. ", " .. name, result, "B/s")
  end
end

--- Checks that a staged copy delivers, and by the mover that it was asked for.
---@param dst Buffer
---@param wanted Buffer
---@param mover string
---@param move function
---@return function timed It checks the mover at every call.
local function checked(dst, wanted, mover, move)
  local function timed()
    local delivery = move()
    if delivery.mover ~= mover then
      expect(false, "the kernel moved all that it was asked to, but " .. delivery.reason)
    end
  end
  dst:fill(0)
  timed()
  expect(dst:equals(wanted), "the data arrived")
  return timed
end

---@param title string
---@param dst Buffer
---@param src Buffer
---@param fromPinned function
local function measureStaging(title, dst, src, fromPinned)
  src:random(1)
  local cases = { pinned = fromPinned, pageable = function() memcpy(dst, src) end }
  for _, mover in ipairs { "engine", "kernel" } do
    local options = { mover = mover }
    cases[mover] = checked(dst, src, mover, function() return memcpyStaged(dst, src, options) end)
  end
  record(title, cases, { method = "latency" })
  if src.size == SMALL then
    local function pause() sleep(PAUSE) end
    record(title .. " after a pause", cases, { method = "latency", setup = pause, samples = 21 })
  end
end

for name, size in pairs { large = p.large, small = SMALL } do
  scope(function()
    local onDevice, pageable, pinned = alloc.device(size), alloc.pageable(size), alloc.pinned(size)
    measureStaging(name .. " up", onDevice, pageable, function() memcpy(onDevice, pinned) end)
    measureStaging(name .. " down", pageable, onDevice, function() memcpy(pinned, onDevice) end)
  end)
end

scope(function()
  local file = p.file
  if file == "" then
    file = tempFile(p.fileSize)
  end
  local onDevice, pinned = alloc.device(fileSize(file)), alloc.pinned(fileSize(file))
  readFile(pinned, file)
  local cases = { pinned = function() memcpy(onDevice, pinned) end }
  for _, mover in ipairs { "engine", "kernel" } do
    local options = { mover = mover }
    cases[mover] = checked(onDevice, pinned, mover, function() return readFile(onDevice, file, options) end)
  end
  record("file", cases, { method = "latency", samples = 7 })
  expect(pageCache.share(file) == 1, "the file was cached")
end)

--- Gives each block a random one of two neighbouring places, and then shuffles the blocks.
---@param count integer
---@param width integer
---@return integer[]
local function scatter(count, width)
  local offsets = {}
  for i = 1, count do
    local other = math.random(i)
    offsets[i] = offsets[other]
    offsets[other] = (2 * i - math.random(2)) * width
  end
  return offsets
end

local weights = alloc.device(p.large)

---@param name string
---@param load function?
local function recordTail(name, load)
  local options = { method = "latency", samples = TAIL_SAMPLES }
  options.during = load
  local result = bench(function() kernels.read(weights, compute) end, options)
  fact(name, result:percentile(99), "s")
end

---@param title string
---@param dst Buffer
---@param src Buffer
---@param count integer
---@param width integer
---@param grid integer It limits the kernel, for the sake of another one.
---@return table<string, function> byKernel These move the blocks with and without that limit.
local function measureBlocks(title, dst, src, count, width, grid)
  local to, from = scatter(count, width), scatter(count, width)
  local function kernel() memcpyBlocks(dst, to, src, from, width, transfers) end
  local function limited() memcpyBlocks(dst, to, src, from, width, transfers, { grid = grid }) end
  local function batch() memcpyBlocks(dst, to, src, from, width, transfers, { way = "batch" }) end

  src:random(2)
  local sums = {}
  for i, move in ipairs { kernel, limited, batch } do
    dst:fill(0)
    move()
    transfers:sync()
    sums[i] = dst:checksum()
  end
  local allAlike = sums[1] == sums[2] and sums[1] == sums[3]
  expect(allAlike and dst:slice(to[1], width):equals(src:slice(from[1], width)), "the data arrived")

  record(title, {
    kernel = kernel,
    limited = limited,
    batch = batch,
    ["from Lua"] = { kernel, native = false },
    ["one copy"] = function() memcpyAsync(dst, src, count * width, transfers) end,
  }, { method = "latency", native = true })
  return { kernel = kernel, limited = limited }
end

---@param title string
---@param moves table<string, function>
local function measureTails(title, moves)
  recordTail(title .. ", tail alone")
  -- A graph is launched quickly enough to keep the link busy, however many blocks it moves.
  for name, move in pairs(moves) do
    local graph = capture(transfers, move)
    recordTail(title .. ", tail with " .. name, function() graph:launch(transfers) end)
  end
end

local onHost, onDevice = alloc.pinned(64 * MiB), alloc.device(64 * MiB)
local uploads = measureBlocks("blocks up", onDevice, onHost, 2048, 16 * KiB, p.upGrid)
measureTails("blocks up", uploads)
local downloads = measureBlocks("blocks down", onHost, onDevice, 2048, 16 * KiB, p.downGrid)
measureTails("blocks down", downloads)
measureBlocks("small blocks up", onDevice, onHost, 1000, 4 * KiB, p.upGrid)
