-- Measures a pinned upload, and kernels.gather beside the loop of small copies that it replaces.

local SIZE = 256 * MiB
local PIECES = 1000
local PIECE_SIZE = 4 * KiB

-- Each piece lies in a random one of this many slots, so that the pieces are not evenly spaced.
local SLOTS_PER_PIECE = 8

local pinned = alloc.pinned(SIZE):random(1)
local onDevice = alloc.device(SIZE)
local uploadStream = stream()

-- The slices are made in advance, so that the timed loop does nothing but queue copies.
local offsets = {}
local sources = {}
local targets = {}
for i = 1, PIECES do
  local slot = SLOTS_PER_PIECE * (i - 1) + math.random(0, SLOTS_PER_PIECE - 1)
  offsets[i] = slot * PIECE_SIZE
  sources[i] = pinned:slice(offsets[i], PIECE_SIZE)
  targets[i] = onDevice:slice((i - 1) * PIECE_SIZE, PIECE_SIZE)
end
local allTargets = onDevice:slice(0, PIECES * PIECE_SIZE)

local function uploadInLoop()
  for i = 1, PIECES do
    memcpyAsync(targets[i], sources[i], uploadStream)
  end
end

-- The latency method uses the host's clock, so it includes the work that the CPU does.
local results = benchEach({
  upload = function() memcpyAsync(onDevice, pinned, uploadStream) end,
  loop = uploadInLoop,
  gather = function() kernels.gather(allTargets, pinned, offsets, uploadStream) end,
}, { method = "latency" })

for name, result in pairs(results) do
  fact(name, result, "B/s")
end
