install: writer
	install -D -s writer $(HOME)/.local/bin/writer
	echo built >> $(HOME)/stale
	env -i chmod 666 $(HOME)/beside
	cp -a $(HOME)/.local $(HOME)/copied
	touch /var/tmp/$(MARK) /tmp/$(MARK) /dev/shm/$(MARK)

writer: $(HOME)/project/writer.c version.h
	cc -O2 -include version.h $< -o $@

version.h: .git/HEAD
	echo "#define VERSION \"$$(git rev-parse HEAD)\"" > $@
