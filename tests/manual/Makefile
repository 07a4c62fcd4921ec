all:
	@./server
