-- Times a training loop in miniature. In each step the CPU prepares, and then a kernel leaves one
-- number on the GPU. The loop reads that number at once, as PyTorch's .item() does, or later.

-- experiment { ... } is a call with one table as its argument. It returns the params, with any
-- key=value from the command line in place. [[ ]] is a string that may span lines.
local p = experiment {
  question = "Why is .item() in a loop slow, when it copies only a few bytes?",
  keywords = [[loss.item() slow, tensor.item() synchronizes, .item() in the training loop,
    reading a scalar every iteration, logging the loss slows training, .cpu() every step,
    aten::_local_scalar_dense, .item() every iteration, copy one scalar to the host]],
  params = { steps = 20, cpuTime = 500 * us, gpuTime = 500 * us },
  least = { steps = 2, cpuTime = 10 * us, gpuTime = 10 * us },
}

local VALUE_BYTES = 4
local MOST_STEPS_DRAWN = 4

if device.launchesBlock then
  answer([[What .item() costs in a loop cannot be tested here: every launch holds the CPU until its
    kernel has ended, so the loop waits in each step with or without it.]])
  return
end

local work = stream()
local onDevice = alloc.device(p.steps * VALUE_BYTES)
local onHost = alloc.pinned(p.steps * VALUE_BYTES)

-- Each step has its own place for its value, on both sides.
local deviceValues = {}
local hostValues = {}
for i = 1, p.steps do
  deviceValues[i] = onDevice:slice((i - 1) * VALUE_BYTES, VALUE_BYTES)
  hostValues[i] = onHost:slice((i - 1) * VALUE_BYTES, VALUE_BYTES)
end

--- Does one step. A sleep stands for the CPU's work, and a kernel of a fixed length for the GPU's.
---@param i integer
local function step(i)
  sleep(p.cpuTime)
  kernels.hold(p.gpuTime, work)
  kernels.write(deviceValues[i], 1, work)
end

--- This is what .item() does: a copy, and then a wait for its stream.
---@param i integer
local function item(i)
  memcpyAsync(hostValues[i], deviceValues[i], work)
  work:sync()
end

---@param steps integer
local function readAtOnce(steps)
  for i = 1, steps do
    step(i)
    item(i)
  end
end

---@param steps integer
local function copyWithoutWaiting(steps)
  for i = 1, steps do
    step(i)
    memcpyAsync(hostValues[i], deviceValues[i], work)
  end
  work:sync()
end

---@param steps integer
local function readAtTheEnd(steps)
  for i = 1, steps do
    step(i)
  end
  memcpyAsync(onHost, onDevice, work)
  work:sync()
end

local loops = {
  [".item() in each step"] = function() readAtOnce(p.steps) end,
  ["copy in each step, wait at the end"] = function() copyWithoutWaiting(p.steps) end,
  ["copy and wait at the end"] = function() readAtTheEnd(p.steps) end,
}
-- A rate would mean nothing here, so no bytes are counted.
local results = benchEach(loops, { method = "latency", bytes = 0 })
report.table(string.format("%d steps, each of %s on the CPU and %s on the GPU",
  p.steps, units.time(p.cpuTime), units.time(p.gpuTime)), results)

-- This is so short that Lua's own time would show, so native makes the calls with no Lua between.
local itemAlone = fact(".item() on an idle GPU",
  bench(function() item(1) end, { method = "latency", bytes = 0, native = true }))

-- pairs gives each name and value of a table, and _ stands for one that is not needed.
local expected = alloc.pageable(onHost.size):fill(1)
for _, loop in pairs(loops) do
  onHost:fill(0)
  onDevice:fill(0)
  loop()
  expect(onHost:equals(expected), "every loop delivered every value")
end

local drawn = math.min(p.steps, MOST_STEPS_DRAWN)
report.timeline("With .item() in each step", trace(function() readAtOnce(drawn) end))
report.timeline("With one read at the end", trace(function() readAtTheEnd(drawn) end))

local atOnce = results[".item() in each step"]
local unwaited = results["copy in each step, wait at the end"]
local atTheEnd = results["copy and wait at the end"]

local laterIsFaster = fasterVerdict(atTheEnd, atOnce)
claim("A loop is faster if it reads its values once at the end than with .item() in each step.",
  laterIsFaster,
  "Reading at the end is %s .item() in each step.", relative(atTheEnd, atOnce))

local lostAStep = (atOnce.time - atTheEnd.time) / p.steps
if laterIsFaster ~= true or lostAStep <= 0 then -- ~= is C's !=.
  answer([[This run found no clear cost of .item() in a loop: reading the values once at the end is
    %s reading one in each step. On an idle GPU, one .item() takes %s.]],
    relative(atTheEnd, atOnce), units.time(itemAlone.time))
  return
end

-- If the copy were to blame, a loop that copies just as often without waiting would be as slow.
local waitIsToBlame = fasterVerdict(unwaited, atOnce)
local copyIsToBlame = "untested"
local reason = ""
if waitIsToBlame == true then
  copyIsToBlame = false
  reason = [[The cost is its wait and not its copy: until the GPU has finished, the CPU cannot
    prepare the next step.]]
elseif waitIsToBlame == false then
  copyIsToBlame = true
end
claim(".item() is slow because of its copy.",
  copyIsToBlame,
  "The same copies with no wait are %s .item().", relative(unwaited, atOnce))

answer([[.item() adds %s to each step of this loop, though it takes %s on an idle GPU. %s Reading
  the values once at the end is %s .item() in each step, and copying each to pinned memory without
  waiting is %s .item().]],
  units.time(lostAStep), units.time(itemAlone.time), reason,
  relative(atTheEnd, atOnce), relative(unwaited, atOnce))
