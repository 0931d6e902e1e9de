CXXFLAGS += -std=c++17 -I. $(shell pkg-config --cflags cubind)
LDLIBS += $(shell pkg-config --libs cubind)
CUBIND := $(shell pkg-config --variable=generator cubind)

app: main.o scale.o scale.images.o
	$(CXX) $^ $(LDLIBS) -o $@

main.o: scale.hpp
scale.hpp scale.cpp scale.images.cpp: scale.stamp ;
scale.stamp: scale.cu
	$(CUBIND) generate --name scale --source $< --arch 90 --depfile scale.d --depfile-target $@
	touch $@

-include scale.d
