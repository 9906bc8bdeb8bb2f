package primitive

// These are the fixed selects that select.go chooses from. Each returns the slot of the case that it took.

import "time"

func (s *GoSelect) runFew(mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool) {
	c := (*[fewReceives + fewSends]chan int64)(s.channels)
	values := (*[len(c)]int64)(s.values)
	if !mayWait {
		select {
		case v, ok = <-c[0]:
			return 0, v, ok
		case v, ok = <-c[1]:
			return 1, v, ok
		case c[2] <- values[2]:
			return 2, 0, false
		default:
			return NoCase, 0, false
		}
	}
	select {
	case v, ok = <-c[0]:
		return 0, v, ok
	case v, ok = <-c[1]:
		return 1, v, ok
	case c[2] <- values[2]:
		return 2, 0, false
	case <-timeout:
		return NoCase, 0, false
	}
}

func (s *GoSelect) runSome(mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool) {
	c := (*[someReceives + someSends]chan int64)(s.channels)
	values := (*[len(c)]int64)(s.values)
	if !mayWait {
		select {
		case v, ok = <-c[0]:
			return 0, v, ok
		case v, ok = <-c[1]:
			return 1, v, ok
		case v, ok = <-c[2]:
			return 2, v, ok
		case v, ok = <-c[3]:
			return 3, v, ok
		case c[4] <- values[4]:
			return 4, 0, false
		case c[5] <- values[5]:
			return 5, 0, false
		default:
			return NoCase, 0, false
		}
	}
	select {
	case v, ok = <-c[0]:
		return 0, v, ok
	case v, ok = <-c[1]:
		return 1, v, ok
	case v, ok = <-c[2]:
		return 2, v, ok
	case v, ok = <-c[3]:
		return 3, v, ok
	case c[4] <- values[4]:
		return 4, 0, false
	case c[5] <- values[5]:
		return 5, 0, false
	case <-timeout:
		return NoCase, 0, false
	}
}

func (s *GoSelect) tryMany() (slot int, v int64, ok bool) {
	c := (*[manyReceives + manySends]chan int64)(s.channels)
	values := (*[len(c)]int64)(s.values)
	select {
	case v, ok = <-c[0]:
		return 0, v, ok
	case v, ok = <-c[1]:
		return 1, v, ok
	case v, ok = <-c[2]:
		return 2, v, ok
	case v, ok = <-c[3]:
		return 3, v, ok
	case v, ok = <-c[4]:
		return 4, v, ok
	case v, ok = <-c[5]:
		return 5, v, ok
	case v, ok = <-c[6]:
		return 6, v, ok
	case v, ok = <-c[7]:
		return 7, v, ok
	case c[8] <- values[8]:
		return 8, 0, false
	case c[9] <- values[9]:
		return 9, 0, false
	case c[10] <- values[10]:
		return 10, 0, false
	case c[11] <- values[11]:
		return 11, 0, false
	case c[12] <- values[12]:
		return 12, 0, false
	case c[13] <- values[13]:
		return 13, 0, false
	case c[14] <- values[14]:
		return 14, 0, false
	case c[15] <- values[15]:
		return 15, 0, false
	default:
		return NoCase, 0, false
	}
}

func (s *GoSelect) waitMany(timeout <-chan time.Time) (slot int, v int64, ok bool) {
	c := (*[manyReceives + manySends]chan int64)(s.channels)
	values := (*[len(c)]int64)(s.values)
	select {
	case v, ok = <-c[0]:
		return 0, v, ok
	case v, ok = <-c[1]:
		return 1, v, ok
	case v, ok = <-c[2]:
		return 2, v, ok
	case v, ok = <-c[3]:
		return 3, v, ok
	case v, ok = <-c[4]:
		return 4, v, ok
	case v, ok = <-c[5]:
		return 5, v, ok
	case v, ok = <-c[6]:
		return 6, v, ok
	case v, ok = <-c[7]:
		return 7, v, ok
	case c[8] <- values[8]:
		return 8, 0, false
	case c[9] <- values[9]:
		return 9, 0, false
	case c[10] <- values[10]:
		return 10, 0, false
	case c[11] <- values[11]:
		return 11, 0, false
	case c[12] <- values[12]:
		return 12, 0, false
	case c[13] <- values[13]:
		return 13, 0, false
	case c[14] <- values[14]:
		return 14, 0, false
	case c[15] <- values[15]:
		return 15, 0, false
	case <-timeout:
		return NoCase, 0, false
	}
}
