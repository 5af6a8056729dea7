ARG BASE
FROM ${BASE}
COPY php /opt/php
ENV PATH=/opt/php/bin:$PATH
CMD ["php", "-a"]
