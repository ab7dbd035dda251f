local p = experiment {
  question = "How long does one load take from each kind of memory?",
  keywords = [[memory latency, global memory latency, L2 cache latency, PCIe latency, host memory latency from kernel,
    pointer chasing, random access, nanoseconds, cycles, round trip]],
  params = { large = 512 * MiB, small = 2 * MiB, managed = 128 * MiB, loads = 2000 },
  least = { large = 2 * MiB, small = 4 * KiB, managed = 1 * MiB, loads = 100 },
}
local cases = {
  { "device, in L2", "device", math.min(p.small, math.floor(device:attribute("l2CacheSize") / 2)) },
  { "device", "device", p.large },
  { "managed, on the device", "managed", p.managed },
  { "device, of that size", "device", p.managed }, -- the smaller the buffer, the more of it is in the cache
  { "pinned, small", "pinned", p.small },
  { "pinned", "pinned", math.floor(p.large / 2) },
}
local r, rows = {}, {}
for i, case in ipairs(cases) do
  local name, kind, size = unpack(case)
  scope(function()
    local b = alloc(kind, size):random(i)
    local sum, options = b:checksum(), { loads = p.loads }
    kernels.read(b) -- brings managed pages over, and a small buffer into the cache
    r[name] = bench(function() kernels.chase(b, options) end, { budget = 0.3 })
    expect(b:checksum() == sum, "the loads changed nothing")
    rows[i] = { name, size, r[name].time / p.loads, r[name] }
  end)
end
report.table({ "memory", "size [B]", "one load [s]", ("%d loads [s]"):format(p.loads) }, rows)

local function load(name) return units.time(r[name].time / p.loads) end
claim("Host memory is further away than device memory.", versus(r.pinned, r.device) == "slower",
  "It is %s device memory.", relative(r.pinned, r.device))
answer([[One thread's load from a random address takes %s from the L2 cache, %s from device memory, and %s from pinned host
  memory. Over a small pinned buffer, which needs fewer address translations, it takes %s. From managed memory that is on
  the device it takes %s, against %s from a device buffer of the same %s. Real kernels hide this behind many loads in flight.]],
  load("device, in L2"), load("device"), load("pinned"), load("pinned, small"), load("managed, on the device"),
  load("device, of that size"), units.bytes(p.managed))
