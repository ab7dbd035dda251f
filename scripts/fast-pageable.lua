-- Uploads the same pageable buffer by the driver's copy, by pinning it for the one copy, and
-- through pinned slots on several threads. An upload from pinned memory shows what can be reached.

-- experiment { ... } is a call with one table as its argument. It returns the params, with any
-- key=value from the command line in place. [[ ]] is a string that may span lines.
local p = experiment {
  question = "How fast can data that I can't pin get to the GPU?",
  keywords = [[speed up a pageable upload, pinned staging buffer, staging copy, multi-threaded copy,
    upload on several threads, model upload slow, too large to pin, upload without pinning]],
  params = { size = 256 * MiB },
}

local BUDGET = 0.4 -- The seconds that bench may spend on each way.

-- One seed gives both host buffers the same bytes, so that one check serves for every way.
local pageable = alloc.pageable(p.size):random(1)
local pinned = alloc.pinned(p.size):random(1)
local onDevice = alloc.device(p.size)

--- Pins the buffer for one copy only, so the cost of pinning is part of the time.
local function registerAndCopy()
  pageable:register()
  memcpy(onDevice, pageable)
  pageable:unregister()
end

-- A kernel can pull the data in place of the copy engine. This says why, if it ever did not.
local whyNotByKernel = nil
local function stageByKernel()
  whyNotByKernel = memcpyStaged(onDevice, pageable, { mover = "kernel" }).reason or whyNotByKernel
end

local ways = {
  ["memcpy"] = function() memcpy(onDevice, pageable) end,
  ["register, copy, unregister"] = registerAndCopy,
  ["staged, 1 thread"] = function() memcpyStaged(onDevice, pageable, { threads = 1 }) end,
  ["staged, 4 threads"] = function() memcpyStaged(onDevice, pageable, { threads = 4 }) end,
  ["staged"] = function() memcpyStaged(onDevice, pageable) end,
  ["staged, by a kernel"] = stageByKernel,
  ["already pinned"] = function() memcpy(onDevice, pinned) end,
}

-- Much of this work is the CPU's. The latency method sees it, since it uses the host's clock.
local results = benchEach(ways, { method = "latency", budget = BUDGET })
report.table(string.format("Uploading %s", units.bytes(p.size)), results)

-- pairs gives each name and value of a table, and _ stands for one that is not needed.
for _, upload in pairs(ways) do
  onDevice:fill(0) -- Otherwise data left by an earlier way would satisfy the check.
  upload()
  sync() -- memcpy from pageable memory can return before the data has landed.
  expect(onDevice:equals(pageable), "the data arrived each way")
end

local byDriver = results["memcpy"]
local staged = results["staged"]
local stagingWins = fasterVerdict(staged, byDriver)
claim("Staging pageable data through pinned buffers on several threads beats cudaMemcpy.",
  stagingWins,
  "A staged upload is %s cudaMemcpy.", relative(staged, byDriver))

local lead = "This run was too noisy to tell whether staging speeds up an upload of pageable data."
if stagingWins == true then
  lead = "Pageable data reaches the GPU sooner if several threads stage it through pinned buffers."
elseif stagingWins == false then
  lead = "Staging pageable data through pinned buffers gains little or nothing here."
end

local aboutKernel = string.format('Staging with mover = "kernel" runs at %s.',
  units.rate(results["staged, by a kernel"].rate))
if whyNotByKernel ~= nil then
  aboutKernel = string.format("Staging by a kernel fell back on the copy engine: %s.",
    whyNotByKernel)
end

answer([[%s For %s, staging (gpulab's memcpyStaged) runs at %s and is %s plain cudaMemcpy. %s
  Memory that is already pinned uploads at %s. Pinning the data with cudaHostRegister for the one
  copy is %s plain cudaMemcpy.]],
  lead, units.bytes(p.size),
  units.rate(staged.rate), relative(staged, byDriver), aboutKernel,
  units.rate(results["already pinned"].rate),
  relative(results["register, copy, unregister"], byDriver))
