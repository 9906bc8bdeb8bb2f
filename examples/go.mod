module github.com/contentionlab/contentionlab/examples

go 1.26.0

require (
	github.com/Workiva/go-datastructures v1.1.6
	github.com/alphadose/haxmap v1.4.1
	github.com/contentionlab/contentionlab v0.0.0
)

require (
	github.com/stretchr/testify v1.10.0 // indirect
	golang.org/x/exp v0.0.0-20260824195058-e88cd73687aa // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/contentionlab/contentionlab => ../
