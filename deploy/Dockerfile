# From the project's root: docker build -f deploy/Dockerfile -t recsite .
FROM python:3.14-slim

WORKDIR /source
COPY requirements.txt ./
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home recsite && install -d -o recsite /home/recsite/data

USER recsite
WORKDIR /home/recsite
# Used only without PostgreSQL and Redis. Mount a named volume here to keep the site.
VOLUME /home/recsite/data
EXPOSE 8000
ENTRYPOINT ["recsite"]
CMD ["up", "--host", "0.0.0.0"]
