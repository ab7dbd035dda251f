-- Times one thread's kernel launch while a second thread of the same process loops over some other
-- call. The two share no stream and no memory, so any delay comes from the driver or the GPU.

-- experiment { ... } is a call with one table as its argument. It returns the params, with any
-- key=value from the command line in place. [[ ]] is a string that may span lines.
local p = experiment {
  question = "Can one host thread stall another thread's launches?",
  keywords = [[multithreaded CUDA slow, one thread blocks another, cudaLaunchKernel blocked by a
    thread, driver lock contention, context lock mutex, cudaMalloc in another thread,
    cudaMallocHost blocks other threads, launch latency spikes with threads,
    pin_memory thread stalls, multiple CPU threads one GPU, pthread_rwlock in libcuda]],
  params = { size = 16 * MiB },
  least = { size = 4 * KiB },
}

-- A launch counts as stalled if it takes this many times as long as beside a thread that sleeps.
local STALL_FACTOR = 3
local SAMPLES_FOR_99TH = 299

local ownStream = stream { nonBlocking = true }
local otherStream = stream { nonBlocking = true }
local onDevice = alloc.device(p.size)
local pinned = alloc.pinned(p.size):random(1)
local pageable = alloc.pageable(p.size):random(2)

local function launch()
  kernels.hold(0, ownStream)
end

--- Times the launch while another thread calls a function over and over.
---@param work function
---@return Result
local function timeBeside(work)
  local done = false
  -- The thread sees the same variables as the rest of the script.
  local other = thread(function()
    while not done do
      work()
    end
  end)
  -- native makes the call with no Lua, which would add a sixth to so short a time.
  local result = bench(launch, { during = other, budget = 0.2, native = true })
  done = true
  other:join()
  return result
end

---@param source Buffer
local function upload(source)
  memcpyAsync(onDevice, source, otherStream)
  otherStream:sync()
end

local function launchAndWait()
  kernels.hold(0, otherStream)
  otherStream:sync()
end

local function registerAndUnregister()
  pageable:register()
  pageable:unregister()
end

local idle = timeBeside(function() sleep(1 * ms) end)
local launching = timeBeside(launchAndWait)
local pinnedUploads = timeBeside(function() upload(pinned) end)
expect(onDevice:equals(pinned), "the other thread's uploads arrived")
local pageableUploads = timeBeside(function() upload(pageable) end)
expect(onDevice:equals(pageable), "the other thread's uploads arrived")
local mallocs = timeBeside(function() alloc.device(p.size):free() end)
local pinning = timeBeside(function() alloc.pinned(p.size):free() end)
local registering = timeBeside(registerAndUnregister)

local rows = {}
local stallers = {}
local worst = { result = idle }

--- Adds a row, and says whether the other thread's work stalled the launch.
---@param name string
---@param result Result
---@return boolean|string verdict It is "untested" if the noise hides the answer.
local function addRow(name, result)
  local slowest = "too few samples"
  if result.samples >= SAMPLES_FOR_99TH then
    slowest = result:percentile(99)
  end
  table.insert(rows, { name, result.host, result, slowest })

  local stalls = fasterVerdict(idle, result, STALL_FACTOR)
  if stalls == true then
    table.insert(stallers, name)
    if result.time > worst.result.time then
      worst = { name = name, result = result }
    end
  end
  return stalls
end

--- Adds a row, and a claim that the work stalls the launch.
---@param name string
---@param result Result
local function judge(name, result)
  claim(string.format("A thread that loops on %s makes another's launches %d times as slow.",
      name, STALL_FACTOR),
    addRow(name, result),
    "A launch and its wait took %s, against %s beside a thread that slept.",
    units.time(result.time), units.time(idle.time))
end

addRow("sleep", idle)
addRow("pinned uploads", pinnedUploads)
addRow("cudaHostRegister and cudaHostUnregister", registering)
judge("launches", launching)
judge("pageable uploads", pageableUploads)
judge("cudaMalloc and cudaFree", mallocs)
judge("cudaMallocHost and cudaFreeHost", pinning)

report.table(string.format("One launch, while another thread works on %s", units.bytes(p.size)),
  { "the other thread loops on", "launch call [s]", "with its wait [s]", "99th percentile [s]" },
  rows)

if #stallers == 0 then -- #stallers is the length of the list.
  answer([[This run found no call by which one thread makes another's launches %d times as slow.
    Beside a thread that slept, a launch and its wait took %s.]],
    STALL_FACTOR, units.time(idle.time))
  return
end

answer([[Yes, one thread can stall another that shares no stream with it. A launch and its wait
  took %s beside a thread that slept, and %s beside one that looped on %s; the launch call itself
  held its thread for %s. These calls made it at least %d times as slow: %s. CUDA documents that
  any call may block for internal reasons, so make such calls before the threads start.]],
  units.time(idle.time), units.time(worst.result.time), worst.name, units.time(worst.result.host),
  STALL_FACTOR, table.concat(stallers, "; "))
