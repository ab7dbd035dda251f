local p = experiment {
  question = "How fast does this machine move data, and does anything look wrong?",
  params = { size = 128 * MiB, deviceSize = 512 * MiB, budget = 0.13 },
  least = { size = 4 * MiB, deviceSize = 4 * MiB, budget = 1 * ms },
}
local h, d = alloc.pinned(p.size):random(1), alloc.device(p.size)
local up, down = stream { nonBlocking = true }, stream { nonBlocking = true }
local rows, r = {}, {}

local function measure(name, copy, dst, src, options)
  options = options or {}
  options.budget = p.budget
  dst:fill(0)
  r[name] = bench(function() copy(dst, src) end, options)
  expect(dst:equals(src), "every copy arrived")
  local limit = r[name].limit
  table.insert(rows, { name, r[name], limit or "", limit and 100 * r[name].rate / limit or "", r[name].method })
end
local function engine(dst, src) memcpyAsync(dst, src, up) end
local function kernel(dst, src) kernels.copy(dst, src, up) end

measure("copy engine, up", engine, d, h)
local link = device:link() -- read while it is awake
measure("copy engine, down", engine, h, d)
measure("kernel, up", kernel, d, h)
measure("kernel, down", kernel, h, d)

-- As in nvbandwidth, the other direction moves twice the bytes, so that it outlasts the timed copy.
-- Pinning is slow, so for a large size it goes round a smaller buffer.
local part = math.ceil(p.size / 2)
local back = math.min(2 * p.size, math.max(part, 256 * MiB))
local backH, backD = alloc.pinned(back), alloc.device(back)
local function against(copy, backDst, backSrc)
  return function(dst, src)
    copy(dst, src)
    for _ = 1, math.ceil(2 * p.size / back) do memcpyAsync(backDst, backSrc, down) end
  end
end
measure("copy engine, up during down", against(engine, backH, backD), d, h, { only = up })
measure("copy engine, down during up", against(engine, backD, backH), h, d, { only = up })
measure("kernel, up during down", against(kernel, backH, backD), d, h, { only = up })
measure("kernel, down during up", against(kernel, backD, backH), h, d, { only = up })

local deviceSize = math.min(p.deviceSize, math.floor(device:memory() / 4))
local from, to = alloc.device(deviceSize):random(2), alloc.device(deviceSize)
measure("driver's copy, on the device", engine, to, from)
measure("kernel, on the device", kernel, to, from)

local pageable, onDevice = alloc.pageable(part):random(3), d:slice(0, part)
measure("pageable, up", memcpy, onDevice, pageable)
measure("pageable, down", memcpy, pageable, onDevice)
report.table("Bandwidth", { "copy", "rate [B/s]", "limit [B/s]", "of limit [%]", "method" }, rows)

local loads, small, few = 1000, h:slice(0, math.min(2 * MiB, p.size)), { budget = p.budget, method = "latency" }
local chase = bench(function() kernels.chase(small, { loads = loads }) end, { budget = p.budget })
local tiny = bench(function() memcpyAsync(d, h, 4, up) end, few)
report.table("Latency", { "what", "each [s]", "measured [s]" }, {
  { ("a kernel's load from pinned memory, of %d"):format(loads), chase.time / loads, chase },
  { "a 4 B upload and its wait", tiny.time, tiny },
})

local problems = {}
local function problem(wrong, ...)
  if wrong then table.insert(problems, string.format(...)) end
end
local upload, download = r["copy engine, up"], r["copy engine, down"]
if link then
  problem(link.width < link.cardWidth, "The link is narrow: x%d, where the card has x%d; check the slot and any riser.",
    link.width, link.cardWidth)
  problem(link.generation < link.cardGeneration, "The link is slow: PCIe %d.0, where the card has %d.0; check the slot.",
    link.generation, link.cardGeneration)
  problem(link.nowGeneration > 0 and link.nowGeneration < link.generation,
    "The link stayed at PCIe %d.0 under load; check the power settings.", link.nowGeneration)
  local worst = math.min(upload.rate, download.rate) / link.limit
  problem(worst < 0.7, [[Pinned copies reach only %.0f%% of the link's limit, where 75%% to 90%% is usual; suspect a far NUMA
    node, a shared switch or a busy host.]], 100 * worst)
end
local node = cpuNode()
problem(device.numa and node and node ~= device.numa,
  "This process runs on NUMA node %s and the GPU is on node %s; start it on the GPU's.", tostring(node), tostring(device.numa))
local said = {}
for _, result in pairs(r) do
  for _, warning in ipairs(result.warnings) do
    problem(warning:match("^throttled") and not said[warning], "It ran %s; check its cooling and power limit.", warning)
    said[warning] = true
  end
end

answer("Pinned memory goes up at %s and down at %s. %s %s", units.rate(upload.rate), units.rate(download.rate),
  #problems > 0 and table.concat(problems, " ") or link and "Nothing looks wrong." or "The link's limit is unknown.",
  "The link's limit is for one way, before packet overhead; the device's is halved, since a copy's bytes count once.")
