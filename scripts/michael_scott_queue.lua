-- Two threads that append to a lock-free queue with a check and then a store lose an item.
--
-- Node 1 is the dummy that head points to. The outcome adds up the items, 1 and 2, that are
-- dequeued or still queued. The fix is Michael and Scott's: link with a compare-and-swap.
local function enqueue(q, node, value, link)
  q.nodes[node].value = value
  while true do
    local tail = q.tail:load()
    local next = q.nodes[tail].next:load()
    if next ~= 0 then
      q.tail:cas(tail, next) -- the tail lags, so help it on
    elseif link(q.nodes[tail], node) then
      q.tail:cas(tail, node)
      return
    end
  end
end

local function dequeue(q)
  while true do
    local head, tail = q.head:load(), q.tail:load()
    local next = q.nodes[head].next:load()
    if next == 0 then return 0 end
    if head == tail then
      q.tail:cas(tail, next) -- the head must not pass the tail
    elseif q.head:cas(head, next) then
      return q.nodes[next].value
    end
  end
end

local function queue(name, link, bug)
  return {
    name = name, mode = "stress",
    state = {
      q = { head = lab.atomic(1), tail = lab.atomic(1), nodes = lab.array(3, { value = 0, next = lab.atomic(0) }) },
      taken = 0,
    },
    actors = {
      append = { copies = 2, function(s, id) enqueue(s.q, id + 1, id, link) end },
      take = function(s) s.taken = dequeue(s.q) end,
    },
    outcome = function(s)
      local sum, node = s.taken, s.q.nodes[s.q.head]
      while node.next ~= 0 do
        node = s.q.nodes[node.next]
        sum = sum + node.value
      end
      return sum
    end,
    allow = { "3" }, interesting = bug, expect = bug,
  }
end

local function by_store(last, node)
  last.next:store(node)
  return true
end

local function by_swap(last, node) return last.next:cas(0, node) end

return {
  queue("link by store", by_store, { "1", "2" }),
  queue("link by compare and swap", by_swap),
}
