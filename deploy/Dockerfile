# From the project's root: docker build -f deploy/Dockerfile -t recsite .
FROM python:3.12-slim

WORKDIR /source
COPY requirements.txt ./
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . && useradd --create-home recsite

USER recsite
WORKDIR /home/recsite
EXPOSE 8000
ENTRYPOINT ["recsite"]
CMD ["up", "--host", "0.0.0.0"]
