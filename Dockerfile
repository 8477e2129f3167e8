FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt /source
RUN useradd --create-home lab
USER lab
RUN couplinglab compile

EXPOSE 5006
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:5006/health', timeout=5)"]
CMD ["couplinglab", "serve", "--host", "0.0.0.0", "--port", "5006", "--no-browser"]
