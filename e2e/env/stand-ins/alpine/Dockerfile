FROM scratch
ADD root.tar /
COPY packages /packages
COPY apk.sh /sbin/apk
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
RUN ["/bin/busybox", "--install", "-s", "/bin"]
RUN mkdir -p /root /tmp /usr/bin && chmod 1777 /tmp && ln -s /bin/env /usr/bin/ && : >/etc/alpine-release && \
    echo 'root:x:0:0::/root:/bin/sh' >/etc/passwd && echo 'root:x:0:' >/etc/group
CMD ["sh"]
