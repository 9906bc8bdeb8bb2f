package lua51

// scopes tracks the locals that are in scope during a walk of a syntax tree. F is
// whatever the walk uses to stand for a function.
type scopes[F any] struct {
	// function is the one that the walk is in.
	function F

	// owners has, for each name, the functions that declare it, innermost last.
	owners map[string][]F

	// declared lists the locals in the order of their declarations.
	declared []string
}

// declare adds locals to the current function.
func (s *scopes[F]) declare(names ...string) {
	if s.owners == nil {
		s.owners = map[string][]F{}
	}
	for _, name := range names {
		s.owners[name] = append(s.owners[name], s.function)
	}
	s.declared = append(s.declared, names...)
}

// openScope starts a block, and returns the mark to give to closeScope.
func (s *scopes[F]) openScope() (mark int) { return len(s.declared) }

// closeScope forgets the locals that were declared since openScope returned mark.
func (s *scopes[F]) closeScope(mark int) {
	for _, name := range s.declared[mark:] {
		owners := s.owners[name]
		s.owners[name] = owners[:len(owners)-1]
	}
	s.declared = s.declared[:mark]
}

// owner returns the function that declares a name, or false if none in the walk does.
func (s *scopes[F]) owner(name string) (function F, declared bool) {
	owners := s.owners[name]
	if len(owners) == 0 {
		return function, false
	}
	return owners[len(owners)-1], true
}
